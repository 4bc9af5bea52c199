// The view of one ticker: its state, ranges, charts, errors and equations, and the link to it.
"use strict";

const tickerChoice = byId("ticker-choice");
const modelChoice = byId("model-choice");
let drawCharts = () => {};

function stateOf({ state, reason, last_date: newest, currency }, ranges) {
  const shown = ranges[0]?.state ?? state;
  const mark = element("b", {}, shown);
  mark.dataset.value = shown;
  const facts = [reason && `: ${reason}`, `. Newest bar ${newest}`, currency && `, in ${currency}`, "."];
  return [mark, facts.join("")];
}

async function show() {
  const index = tickerChoice.selectedIndex;
  if (index < 0) return;
  const [channels, all] = await Promise.all([channelsOf(index), tables]);
  if (index !== tickerChoice.selectedIndex) return;
  const [{ ticker }, model] = [about.tickers[index], modelChoice.value];
  const ranges = all.outlook?.of(ticker) ?? [];
  byId("ticker-unknown").hidden = true;
  byId("ticker-view").hidden = false;
  byId("ticker-name").textContent = ticker;
  byId("ticker-state").replaceChildren(...stateOf(about.tickers[index], ranges));
  byId("ticker-link").href = tickerLink(ticker, model);
  byId("ticker-ranges").replaceChildren(all.outlook?.excerpt(ticker) ?? "");
  byId("ticker-errors").replaceChildren(
    ...["live", "backtest"].flatMap((mode) => {
      const rows = all[`tickers-${mode}`]?.excerpt(ticker, model);
      return rows ? [element("h4", {}, `Errors and verdicts, ${mode}`), rows] : [];
    }),
  );
  byId("ticker-view").querySelectorAll(".scroll table").forEach(pinNames);
  drawCharts = () => {
    drawPrice(channels, ranges);
    drawErrors(channels, about.models.find((each) => each.model === model));
  };
  drawCharts();
  const terms = all.coefficients?.of(ticker) ?? [];
  const fits = all.fits?.of(ticker) ?? [];
  byId("equations").replaceChildren(...fits.map((fit) => card(fit, terms.filter((term) => term.model === fit.model))));
}

async function followLink() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const [ticker, model] = [asked.get("ticker"), asked.get("model")];
  if (!ticker) return;
  const index = tickerIndex.get(ticker) ?? tickerIndex.get(ticker.toUpperCase()) ?? -1;
  tickerChoice.selectedIndex = index;
  if ([...modelChoice.options].some((option) => option.value === model)) modelChoice.value = model;
  await show();
  if (index < 0) {
    byId("ticker-view").hidden = true;
    Object.assign(byId("ticker-unknown"), { hidden: false, textContent: `This report has no ticker ${ticker}. Choose one from the list.` });
  }
  byId("ticker").scrollIntoView();
  byId(index < 0 ? "ticker-unknown" : "ticker-name").focus({ preventScroll: true });
}

function choose() {
  history.replaceState(null, "", tickerLink(tickerChoice.value, modelChoice.value));
  show();
}

// Charts are pixels, so they are drawn again in the paper's colours and width.
function setPrinting(isPrinting) {
  document.documentElement.classList.toggle("printing", isPrinting);
  drawCharts();
}

const modelNames = about.models.map(({ model }) => model).filter((model) => model !== "naive");
const largestMove = document.querySelector("#moves tbody th")?.textContent;
tickerChoice.append(...about.tickers.map(({ ticker }) => new Option(ticker, ticker, false, ticker === largestMove)));
modelChoice.append(...[...modelNames, "naive"].map((model) => new Option(model, model)));
tickerChoice.onchange = modelChoice.onchange = choose;
addEventListener("hashchange", followLink);
addEventListener("click", ({ target }) => target.hash === location.hash && followLink());
addEventListener("resize", () => drawCharts());
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawCharts());
tables.then(async () => {
  await show();
  await followLink();
  document.body.dataset.drawn = "yes";
});
