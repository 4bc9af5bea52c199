// One ticker's charts and equations, drawn on demand. report/series.py describes the packing.
"use strict";

const about = JSON.parse(document.getElementById("charts").textContent);
const tickerChoice = document.getElementById("ticker-choice");
const modelChoice = document.getElementById("model-choice");
const DAY = 86400;
const plots = {};

async function channels(index) {
  const block = Math.floor(index / about.block);
  const buffer = await inflate(`block-${block}`).arrayBuffer();
  const each = 4 + about.models.length;
  const count = each * Math.min(about.block, about.tickers.length - block * about.block);
  const scales = new Float32Array(buffer, 0, 2 * count);
  const bytes = new Uint8Array(buffer, 8 * count);
  return Array.from({ length: each }, (_, channel) => {
    const at = (index % about.block) * each + channel;
    return Array.from({ length: about.days }, (_, slot) => {
      const level = bytes[at * about.days + slot] + 256 * bytes[(count + at) * about.days + slot];
      return level ? scales[2 * at] + (level - 1) * scales[2 * at + 1] : null;
    });
  });
}

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const percent = (x) => `${+x.toFixed(2)}%`;
const hidden = { stroke: "transparent", points: { show: false }, class: "unlisted" };

function plot(id, height, format, series, data, bands = []) {
  const box = document.getElementById(id);
  plots[id]?.destroy();
  delete plots[id];
  box.replaceChildren(data[0].length > 1 ? "" : element("p", { className: "muted" }, "Nothing to draw yet."));
  if (data[0].length <= 1) return;
  const line = { stroke: colour("rule"), width: 1 };
  const axis = { stroke: colour("muted"), grid: line, ticks: line, font: "11px system-ui, sans-serif" };
  const value = (_, x) => (x == null ? "" : format(x));
  const options = {
    width: box.clientWidth,
    height,
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
    series: [{ label: "Day", value: "{YYYY}-{MM}-{DD}" }, ...series.map((one) => ({ value, points: { show: false }, ...one }))],
    axes: [
      { ...axis, space: 76, size: 32, values: [[28 * DAY, "{MMM} {YYYY}"], [DAY, "{D} {MMM}"], [1, ""]] },
      { ...axis, size: 58, values: (_, ticks) => ticks.map(format) },
    ],
    bands,
  };
  plots[id] = new uPlot(options, data, box);
}

function drawPrice(index, days, price) {
  const [start, ...ahead] = about.fans[index];
  const rows = new Map(days.flatMap((day, i) => (price[i] === null ? [] : [[day, [price[i]]]])).slice(-65));
  for (const [day, ...ends] of start ? [[start[0], 1, 1, 1, 1], ...ahead] : []) {
    rows.set(day, [rows.get(day)?.[0], ...ends.map((end) => end * start[1])]);
  }
  const x = [...rows.keys()].sort((a, b) => a - b);
  const data = [x.map((day) => day * DAY), ...[0, 1, 2, 3, 4].map((i) => x.map((day) => rows.get(day)[i] ?? null))];
  const end = { ...hidden, spanGaps: true };
  const fill = `${colour("accent")}38`;
  const series = [{ label: "Close", stroke: colour("accent"), width: 1.5 }, end, end, end, end];
  const format = (value) => (+value.toPrecision(4)).toLocaleString("en", { maximumSignificantDigits: 4 });
  plot("chart-price", 280, format, series, data, [{ series: [5, 2], fill }, { series: [4, 3], fill }]);
}

function drawErrors(days, actual, low, high, forecasts) {
  const scored = days.flatMap((_, i) => (actual[i] === null ? [] : [i]));
  const x = scored.map((i) => days[i] * DAY);
  const chosen = forecasts[about.models.indexOf(modelChoice.value)] ?? days.map(() => 0);
  const around = (offset) => scored.map((i) => (chosen[i] === null || offset(i) === null ? null : 100 * (chosen[i] + offset(i))));
  const dots = { show: true, size: 3.5, fill: colour("ink"), width: 0 };
  plot(
    "chart-outcomes", 240, percent,
    [{ label: "Outcome", stroke: colour("ink"), paths: () => null, points: dots }, { label: "Forecast", stroke: colour("second"), width: 1.5 }, hidden, hidden],
    [x, scored.map((i) => 100 * actual[i]), around(() => 0), around((i) => low[i]), around((i) => high[i])],
    [{ series: [4, 3], fill: `${colour("accent")}30` }],
  );

  const total = scored.reduce((sum, i) => sum + actual[i] ** 2, 0) || 1;
  const excess = forecasts.map((forecast) => {
    let sum = 0;
    return scored.map((i) => (forecast[i] === null ? null : (100 * (sum += forecast[i] * (forecast[i] - 2 * actual[i]))) / total));
  });
  const lines = about.models.map((model) =>
    model === modelChoice.value
      ? { label: model, stroke: colour("second"), width: 2 }
      : { ...hidden, stroke: `${colour("muted")}80` },
  );
  plot("chart-error", 240, percent, lines, [x, ...excess]);
}

// A model's terms, as a sum. ARIMA's ar and ma terms describe the error, u, around the rest.
function equation(fit, terms) {
  const [arma, d, seasonalD, period] = fit.remark.match(/ARIMA\(\d,(\d),\d\)(?:\(\d,(\d),\d\)\[(\d+)\])?/) ?? [];
  const series = arma ? ["log(adj_close)", "ret", "diff(ret)"][d] : about.targets[fit.model];
  const target = +seasonalD ? `${series} − ${series}[t−${period}]` : series;
  const sum = (parts) => parts.map((part, i) => (part[0] === "-" ? `− ${part.slice(1)}` : i ? `+ ${part}` : part));
  const mean = [];
  const error = [];
  for (const { term, estimate } of terms.filter((one) => one.estimate !== "")) {
    const [, seasonal, side, lag] = term.match(/^(s?)(ar|ma)(\d+)$/) ?? [];
    const back = `[t−${seasonal ? lag * period : lag}]`;
    if (side && arma) error.push(`${estimate} ${side === "ar" ? "u" : "ε"}${back}`);
    else mean.push(["intercept", "drift"].includes(term) ? estimate : `${estimate} ${side ? target + back : term}`);
  }
  if (terms.some((term) => term.remark.endsWith(" terms"))) mean.push("…");
  if (terms.some(({ term }) => arma && /^s(ar|ma)\d/.test(term))) error.push("any cross terms");
  if (!error.length) return [`${target} =`, ...sum([...mean, "ε"])];
  return [`${target} =`, ...sum([...mean, "u,"]), "u =", ...sum([...error, "ε"])];
}

function card(fit, terms) {
  const pattern = fit.ljung_box_p.startsWith("<") || parseFloat(fit.ljung_box_p) < 0.05;
  const checks = [
    fit.sigma && `${fit.n} rows, residual σ ${fit.sigma}.`,
    fit.ljung_box_p && `Ljung–Box p ${fit.ljung_box_p}: ${pattern ? "some" : "no"} autocorrelation shows in the residuals.`,
  ];
  const remarks = new Set([fit.remark, ...terms.map((term) => term.remark)].flatMap((text) => text.split("; ")));
  return element(
    "article", {},
    element("h4", {}, fit.model),
    ...(fit.status !== "ok" ? [] : [
      element("p", {}, element("code", {}, ...equation(fit, terms).map((part) => element("span", {}, part)))),
      element("p", { className: "muted" }, checks.join(" ")),
    ]),
    element("p", { className: "remark" }, [...remarks].filter(Boolean).join("; ")),
  );
}

async function show() {
  const index = tickerChoice.selectedIndex;
  if (index < 0) return;
  const ticker = about.tickers[index];
  const [[price, actual, low, high, ...forecasts], all] = await Promise.all([channels(index), tables]);
  if (index !== tickerChoice.selectedIndex) return;
  const days = price.map((_, slot) => about.last[index] - about.days + 1 + slot);
  document.getElementById("ticker-name").textContent = about.currency[index] ? `${ticker}, in ${about.currency[index]}` : ticker;
  document.getElementById("ticker-link").href = tickerLink(ticker);
  drawPrice(index, days, price);
  drawErrors(days, actual, low, high, forecasts);
  const terms = all.coefficients?.of(ticker) ?? [];
  const cards = (all.fits?.of(ticker) ?? []).map((fit) => card(fit, terms.filter((term) => term.model === fit.model)));
  document.getElementById("equations").replaceChildren(...cards);
}

async function followLink() {
  const index = about.tickers.indexOf(new URLSearchParams(location.hash.slice(1)).get("ticker"));
  if (index < 0) return;
  tickerChoice.selectedIndex = index;
  await show();
  document.getElementById("ticker").scrollIntoView();
}

tickerChoice.append(...about.tickers.map((ticker) => new Option(ticker, ticker)));
modelChoice.append(...about.models.map((model) => new Option(model, model)));
tickerChoice.onchange = () => {
  history.replaceState(null, "", tickerLink(tickerChoice.value));
  show();
};
modelChoice.onchange = show;
addEventListener("hashchange", followLink);
addEventListener("click", ({ target }) => target.hash === location.hash && followLink());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", show);
addEventListener("resize", () => {
  for (const [id, one] of Object.entries(plots)) one.setSize({ width: document.getElementById(id).clientWidth, height: one.height });
});
tables.then(async () => {
  document.body.classList.add("ready");
  await show();
  await followLink();
  document.body.dataset.drawn = "yes";
});
