// One ticker's charts. report/ticker_charts.py describes how their numbers are packed.
"use strict";

const plots = {};
const PRINTED_PLOT_WIDTH = 300;
const PRICE_DAYS = 65;
const seconds = (date) => Date.parse(date) / 1000;
const slotSeconds = (slot) => seconds(about.days[slot]);

async function channelsOf(index) {
  const block = Math.floor(index / about.block);
  const buffer = await inflate(`block-${block}`).arrayBuffer();
  const count = about.channels * Math.min(about.block, about.tickers.length - block * about.block);
  const scales = new Float32Array(buffer, 0, 2 * count);
  const bytes = new Uint8Array(buffer, 8 * count);
  const days = about.days.length;
  return Array.from({ length: about.channels }, (_, channel) => {
    const at = (index % about.block) * about.channels + channel;
    return Array.from({ length: days }, (_, slot) => {
      const level = 256 * bytes[at * days + slot] + bytes[(count + at) * days + slot];
      return level ? scales[2 * at] + (level - 1) * scales[2 * at + 1] : null;
    });
  });
}

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const plain = (x) => trimmed(significant(x, 5));
const percent = (x) => `${trimmed(significant(x, 3))}%`;
const unlisted = { stroke: "transparent", points: { show: false }, class: "unlisted" };

function plot(id, format, series, data, bands = []) {
  const box = byId(id);
  plots[id]?.destroy();
  delete plots[id];
  const isEmpty = data[0].length <= 1 || !series.length;
  box.replaceChildren(isEmpty ? element("p", { className: "muted" }, "Nothing to draw yet.") : "");
  if (isEmpty) return;
  const line = { stroke: colour("rule"), width: 1 };
  const axis = { stroke: colour("muted"), grid: line, ticks: line, font: "11px system-ui, sans-serif" };
  const value = (_, x) => (x == null ? "" : format(x));
  const widest = (_, labels) => 20 + 7 * Math.max(3, ...(labels ?? []).map((label) => label.length));
  const options = {
    width: document.documentElement.classList.contains("printing") ? PRINTED_PLOT_WIDTH : box.clientWidth,
    height: 220,
    tzDate: (at) => uPlot.tzDate(new Date(at * 1000), "Etc/UTC"),
    series: [{ label: "Day", value: "{YYYY}-{MM}-{DD}" }, ...series.map((one) => ({ value, points: { show: false }, ...one }))],
    axes: [
      { ...axis, space: 70, size: 32, values: [[28 * DAY, "{MMM} {YYYY}"], [DAY, "{D} {MMM}"], [1, ""]] },
      { ...axis, size: widest, values: (_, ticks) => ticks.map(format) },
    ],
    bands,
  };
  plots[id] = new uPlot(options, data, box);
}

// `ranges` are the ticker's rows of the outlook.
function drawPrice([price], ranges) {
  const rows = new Map(price.flatMap((close, slot) => (close === null ? [] : [[slotSeconds(slot), [close]]])).slice(-PRICE_DAYS));
  for (const { origin, origin_close: close, target, lo95, lo80, hi80, hi95 } of ranges.filter((row) => row.lo95 > 0)) {
    rows.set(seconds(origin), Array(5).fill(close));
    rows.set(seconds(target), [null, lo95, lo80, hi80, hi95]);
  }
  const x = [...rows.keys()].sort((a, b) => a - b);
  const data = [x, ...[0, 1, 2, 3, 4].map((i) => x.map((day) => rows.get(day)[i] ?? null))];
  const fill = `${colour("accent")}38`;
  const series = [{ label: "Close", stroke: colour("accent"), width: 1.5 }, unlisted, unlisted, unlisted, unlisted];
  plot("chart-price", plain, series, data, [{ series: [5, 2], fill }, { series: [4, 3], fill }]);
}

// The chosen model's forecasts, and its errors beside those of the other models of its quantity.
function drawErrors(channels, chosen) {
  const quantity = chosen?.quantity ?? "ret";
  const [yardstick, ...rivals] = about.models.filter((model) => model.quantity === quantity);
  const [actual = [], naive, low, high] = yardstick ? channels.slice(yardstick.channel) : [];
  const scored = actual.flatMap((value, slot) => (value === null ? [] : [slot]));
  const x = scored.map(slotSeconds);
  const isReturn = quantity === "ret";
  const forecast = chosen && chosen !== yardstick ? channels[chosen.channel] : naive;

  // A return is stored as a log, and drawn as the change in price.
  const drawn = (value) => (value === null || !isReturn ? value : 100 * Math.expm1(value));
  const edge = (end) => scored.map((i) => (!isReturn || forecast[i] === null || end[i] === null ? null : drawn(forecast[i] + end[i])));
  const dots = { show: true, size: 3, fill: colour("ink"), width: 0 };
  byId("outcomes-caption").textContent = isReturn
    ? `${about.horizon}-day changes in price, with their forecasts and 95% band`
    : `${quantity}, with its ${about.horizon}-day forecasts`;
  plot(
    "chart-outcomes",
    isReturn ? percent : plain,
    [{ label: "Outcome", stroke: colour("ink"), paths: () => null, points: dots }, { label: "Forecast", stroke: colour("second"), width: 1.5 }, unlisted, unlisted],
    [x, scored.map((i) => drawn(actual[i])), scored.map((i) => drawn(forecast[i])), edge(low), edge(high)],
    [{ series: [4, 3], fill: `${colour("accent")}30` }],
  );

  const excess = rivals.map(({ channel }) => {
    const own = channels[channel];
    const total = scored.reduce((sum, i) => sum + (own[i] === null ? 0 : (actual[i] - naive[i]) ** 2), 0) || 1;
    let sum = 0;
    return scored.map((i) => (own[i] === null ? null : (100 * (sum += (actual[i] - own[i]) ** 2 - (actual[i] - naive[i]) ** 2)) / total));
  });
  const lines = rivals.map((model) =>
    model === chosen ? { label: model.model, stroke: colour("second"), width: 2 } : { ...unlisted, stroke: `${colour("muted")}80` },
  );
  plot("chart-error", percent, lines, [x, ...excess]);
}
