"""What is said about a regression: its heading, its equation, and its warnings and notes."""

import re

import numpy as np

from lagbook.models.regress.analysis import Analysis
from lagbook.report.regression.tables import LONG, number, p_value

_ERRORS = {
    "classical": "classical errors",
    "hc3": "HC3 errors",
    "hac": "Newey–West errors",
    "cluster": "errors clustered by date",
}
_MUCH_LEFT_OUT = 0.1
"""From this share of the rows on, those left out are a warning and not a note."""


def formula_parts(analysis: Analysis) -> list[str]:
    """The formula, in the parts that a line may break between. A long one is shown as typed."""
    formula = analysis.formula
    if analysis.options.kind and not formula.terms:
        return [formula.target.name]
    text = formula.canonical if len(formula.terms) <= LONG else formula.text
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character in "+~" and not depth:
            parts.append("")
        parts[-1] += character
    return [part.strip() for part in parts]


def facts(analysis: Analysis) -> str:
    fit, sample = analysis.fit, analysis.sample
    dates = f", {fit['first_date']} to {fit['last_date']}" if fit["first_date"] else ""
    pooled = f"{len(np.unique(sample.owners[sample.used])):,} tickers pooled"
    parts = [
        pooled if sample.pools_tickers else fit["ticker"],
        f"{fit['n']:,} rows{dates}",
        _method(analysis),
        "explanatory: it is no forecast" if fit["explanatory"] else "predictive",
    ]
    return " · ".join(filter(None, parts))


def _method(analysis: Analysis) -> str:
    fit = analysis.fit
    if fit["errors"] is None:
        count = len(analysis.equations)
        penalty = f"{count} penalties" if count > 1 else f"λ = {number(fit['penalty'], 4)}"
        return f"{fit['method']}, {penalty}"
    errors = _ERRORS[fit["errors"]]
    if fit["errors"] == "hac" and analysis.sample.is_panel:
        errors = "Driscoll–Kraay errors"
    if fit["method"] == "arima":
        return f"{fit['order']}, {'robust errors' if fit['errors'] == 'hc3' else errors}"
    lags = len(analysis.equations[0].coefficients["term"]) - 1
    name = {"ols": "OLS", "ar": f"AR({lags})", "drift": "drift"}[fit["method"]]
    return f"{name} with {errors}"


def equation_parts(analysis: Analysis) -> list[str]:
    """The first equation, in the parts that a line may break between."""
    equation, kind = analysis.equations[0], analysis.options.kind
    table, left = equation.coefficients, equation.left_side
    terms, noise = [], []
    for term, value in zip(table["term"], table["estimate"], strict=True):
        lagged = re.fullmatch(r"(ar|ma)(\d+)", term) if kind else None
        if lagged and kind == "arima":
            noise.append((value, f"lag({'u' if lagged[1] == 'ar' else 'error'}, {lagged[2]})"))
        elif lagged:
            terms.append((value, f"lag({left}, {lagged[2]})"))
        else:
            is_constant = term == "intercept" or (kind and term == "drift")
            terms.append((value, "" if is_constant else term))
    if not noise:
        return [f"{left} =", *(_sum(terms) or ["0"])]
    mean = [*_sum(terms), "+ u,"] if _sum(terms) else ["u,"]
    return [f"{left} =", *mean, "where u =", *_sum(noise), "+ error"]


def _sum(terms: list[tuple[float, str]]) -> list[str]:
    """Each coefficient with what it multiplies, but for those that are zero or missing."""
    parts: list[str] = []
    for value, name in terms:
        if abs(value) > 0:
            plus, minus = ("+ ", "− ") if parts else ("", "−")
            parts.append(f"{minus if value < 0 else plus}{abs(value):.5g} {name}".rstrip())
    if len(parts) > LONG + 1:
        parts[LONG:] = [f"+ {len(parts) - LONG} more terms"]
    return parts


def warnings(analysis: Analysis) -> list[str]:
    """What may make the figures misleading."""
    fit, sample, table = analysis.fit, analysis.sample, analysis.equations[0].coefficients
    found = [
        fit["warning"],
        fit["data_warning"],
        fit["left_out_because"] if _much_left_out(analysis) else None,
    ]
    if dependent := list(table["term"][~table["identified"]]):
        names = ", ".join(dependent)
        found.append(
            f"The data cannot tell {names} from the other terms."
            if fit["method"] == "arima"
            else f"No estimate for {names}: the terms before it determine it."
        )
    lone = list(table["term"][table["identified"] & np.isnan(table["std_error"])])
    if lone and fit["errors"]:
        unit = "date" if sample.is_panel and fit["errors"] != "hc3" else "row"
        found.append(f"No robust error for {', '.join(lone)}: a single {unit} decides it.")
    if sample.is_panel and fit["errors"] in ("classical", "hc3"):
        found.append(
            "These errors take the rows of one date as independent. Tickers move together, so t "
            'may be far too large. Use errors="cluster".'
        )
    if sample.pools_tickers and sample.period is None and fit["errors"]:
        found.append("Without dates, the errors cannot allow for tickers that move together.")
    if analysis.tests and fit["explanatory"]:
        found.append("The hold-out uses terms of the same day, so it tests a fit and no forecast.")
    return list(filter(None, found))


def notes(analysis: Analysis) -> list[str]:
    fit, subsets = analysis.fit, analysis.subsets
    found = [None if _much_left_out(analysis) else fit["left_out_because"]]
    if not analysis.formula.intercept and not analysis.options.kind:
        found.append("With no intercept, R² is measured against zero, not the mean.")
    if analysis.sample.is_panel:
        found.append("The tests of the residuals take the tickers as independent of each other.")
    if subsets is not None and not subsets["beats_no_terms"][0]:
        found.append("By BIC, no subset is better than using none of the terms.")
    if fit["unit_root_p"] is not None:
        tests = f"Unit-root test (ADF) p {p_value(fit['unit_root_p'])}"
        if fit["cointegration_p"] is not None:
            tests += f"; cointegration test (Engle–Granger) p {p_value(fit['cointegration_p'])}"
        found.append(tests + ", on the longest ticker" * analysis.sample.pools_tickers + ".")
    return list(filter(None, found))


def _much_left_out(analysis: Analysis) -> bool:
    return bool(analysis.fit["left_out"] > _MUCH_LEFT_OUT * analysis.fit["n"])
