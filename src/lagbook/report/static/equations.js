// A card for each of a ticker's fits, with its equation.
"use strict";

const MOST_TERMS = 12;

// Of a long model, the first term and the four largest others.
function chiefTerms(terms) {
  if (terms.length <= MOST_TERMS) return terms;
  const size = (term) => Math.abs(Number.isFinite(term.t) ? term.t : term.estimate);
  const largest = terms.slice(1).sort((a, b) => size(b) - size(a)).slice(0, 4);
  return terms.filter((term, i) => i === 0 || largest.includes(term));
}

// A model's terms, as a sum. ARIMA's ar and ma terms describe the error, u, around the rest.
function equation(fit, terms) {
  const shown = chiefTerms(terms.filter((term) => Number.isFinite(term.estimate)));
  const left = about.equations[fit.model];
  if (!left) return shown.map(({ term, estimate }) => `${term} = ${number(estimate, "digits")}`);
  const [arma, d, seasonalD, period] = fit.remark?.match(/ARIMA\(\d+,(\d),\d+\)(?:\(\d+,(\d),\d+\)\[(\d+)\])?/) ?? [];
  const differenced = left === "ret" ? ["log(adj_close)", "ret", "diff(ret)"] : [left, `diff(${left})`, `diff(diff(${left}))`];
  const series = arma ? differenced[d] : left;
  const target = +seasonalD ? `${series} − ${series}[t−${period}]` : series;
  const sum = (parts) => parts.map((part, i) => (part[0] === "-" ? `− ${part.slice(1)}` : i ? `+ ${part}` : part));
  const mean = [];
  const error = [];
  for (const { term, estimate } of shown) {
    const [, seasonal, side, lag] = term.match(/^(s?)(ar|ma)(\d+)$/) ?? [];
    const [size, back] = [number(estimate, "digits"), `[t−${seasonal ? lag * period : lag}]`];
    if (side && arma) error.push(`${size} ${side === "ar" ? "u" : "ε"}${back}`);
    else mean.push(["intercept", "drift"].includes(term) ? size : `${size} ${side ? target + back : term}`);
  }
  if (terms.length > MOST_TERMS || terms[0]?.remark?.endsWith(" terms")) mean.push("…");
  if (terms.some(({ term }) => arma && /^s(ar|ma)\d/.test(term))) error.push("any cross terms");
  if (!error.length) return [`${target} =`, ...sum([...mean, "ε"])];
  return [`${target} =`, ...sum([...mean, "u,"]), "u =", ...sum([...error, "ε"])];
}

function card(fit, terms) {
  const checks = [
    fit.sigma >= 0 && `${number(fit.n, "count")} rows, residual σ ${number(fit.sigma, "digits")}.`,
    fit.ljung_box_p >= 0 &&
      `Ljung–Box p ${number(fit.ljung_box_p, "p")}: ${fit.ljung_box_p < 0.05 ? "some" : "no"} autocorrelation shows in the residuals.`,
  ];
  const hasEquation = terms.length || fit.model === "naive" || /ARIMA\(/.test(fit.remark);
  const formula = hasEquation
    ? element("code", {}, ...equation(fit, terms).map((part) => element("span", {}, part)))
    : "This model gives no coefficients.";
  const remarks = new Set([fit, ...terms].flatMap(({ remark }) => remark?.split("; ") ?? []));
  return element(
    "article",
    {},
    element("h4", {}, fit.model),
    ...(fit.status === "ok" ? [element("p", {}, formula), element("p", { className: "muted" }, checks.filter(Boolean).join(" "))] : []),
    element("p", { className: "remark" }, [...remarks].filter(Boolean).join("; ")),
  );
}
