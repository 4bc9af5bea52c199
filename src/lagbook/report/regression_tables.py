"""A regression's result as small tables of text, for the terminal, a notebook and the page."""

import math
from dataclasses import dataclass
from typing import Any

MOST_SUBSETS = 15
_ERRORS = {"classical": "classical errors", "hc3": "HC3 errors", "hac": "Newey–West errors"}


@dataclass(frozen=True)
class Block:
    title: str
    head: list[str]
    rows: list[list[str]]


def number(value: Any, digits: int = 7) -> str:
    if value is None or not math.isfinite(value):
        return "–"
    return f"{value:.{digits}g}"


def _p(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "–"
    return "<0.0001" if value < 1e-4 else f"{value:.4f}"


def heading(result: dict[str, Any]) -> tuple[str, str]:
    fit = result["fit"]
    penalty = f"λ = {number(fit['penalty'], 4)}"
    facts = [
        fit["ticker"],
        f"{fit['n']:,} rows"
        + (f", {fit['first_date']} to {fit['last_date']}" if fit["first_date"] else ""),
        f"OLS with {_ERRORS[fit['errors']]}"
        if fit["method"] == "ols"
        else f"{fit['method']}, {penalty}",
        "explanatory: it is no forecast" if fit["explanatory"] else "predictive",
    ]
    return fit["formula"], " · ".join(filter(None, facts))


def blocks(result: dict[str, Any]) -> list[Block]:
    fit, terms = result["fit"], result["coefficients"]
    head = ["term", "estimate", "std error", "t", "p", "95% low", "95% high"]
    rows = [
        [
            c["term"],
            number(c["estimate"]),
            number(c["std_error"]),
            number(c["t"], 4),
            _p(c["p"]),
            number(c["ci_low"], 5),
            number(c["ci_high"], 5),
        ]
        for c in terms
    ]
    width = len(head) if fit["method"] == "ols" else 2
    measures = {
        "R²": "r2",
        "adj. R²": "adj_r2",
        "RMSE": "rmse",
        "RSS": "rss",
        "AIC": "aic",
        "BIC": "bic",
    }
    measures |= {"F": "f"} if fit["method"] == "ols" else {}
    figures = {label: number(fit[key], 6) for label, key in measures.items()}
    figures |= {"p of F": _p(fit["f_p"])} if fit["method"] == "ols" else {}
    found = [
        Block("Coefficients", head[:width], [row[:width] for row in rows]),
        Block("Fit", list(figures), [list(figures.values())]),
    ]
    if test := result.get("test"):
        labels = {
            "rows": "n",
            "MSE": "mse",
            "naive MSE": "naive_mse",
            "RMSE ÷ naive": "rmse_vs_naive",
            "MAE": "mae",
        }
        labels |= {"|ln(f/a)|": "abs_log_error", "direction right": "hit_rate"}
        found.append(
            Block(
                "Hold-out, one step ahead",
                list(labels),
                [[number(test[key], 6) for key in labels.values()]],
            )
        )
    tested = ["hold-out MSE"] * bool(test)
    if sweep := result.get("penalties"):
        rows = [
            [
                number(one["penalty"], 4),
                str(
                    sum(c["estimate"] != 0 for c in one["coefficients"] if c["term"] != "intercept")
                ),
                *(number(one[key], 6) for key in ("r2", "rmse", "bic")),
                *(number(one["test"]["mse"], 6) for _ in tested),
            ]
            for one in sweep
        ]
        found.append(Block("Penalties", ["λ", "slopes left", "R²", "RMSE", "BIC", *tested], rows))
    if subsets := result.get("subsets"):
        keys = ["rss", "r2", "adj_r2", "bic", *("test_mse" for _ in tested)]
        rows = [
            [" + ".join(s["terms"]), *(number(s[key]) for key in keys)]
            for s in subsets[:MOST_SUBSETS]
        ]
        title = (
            "Subsets, by BIC"
            if len(subsets) <= MOST_SUBSETS
            else f"The best {MOST_SUBSETS} subsets, by BIC"
        )
        found.append(Block(title, ["terms", "RSS", "R²", "adj. R²", "BIC", *tested], rows))
    return found


def notes(result: dict[str, Any]) -> list[str]:
    fit, found = result["fit"], []
    if dependent := [c["term"] for c in result["coefficients"] if not c["identified"]]:
        found.append(f"No estimate for {', '.join(dependent)}: the terms before it determine it.")
    lone = [
        c["term"] for c in result["coefficients"] if c["identified"] and math.isnan(c["std_error"])
    ]
    if lone and fit["method"] == "ols":
        found.append(f"No robust error for {', '.join(lone)}: a single row decides it.")
    if result["coefficients"][0]["term"] != "intercept":
        found.append("With no intercept, R² is measured against zero, not the mean.")
    if result.get("subsets") and not result["subsets"][0]["beats_no_terms"]:
        found.append("By BIC, no subset is better than using none of the terms.")
    if fit["unit_root_p"] is not None:
        tests = f"Unit-root test (ADF) p {_p(fit['unit_root_p'])}"
        if fit["cointegration_p"] is not None:
            tests += f"; cointegration test (Engle–Granger) p {_p(fit['cointegration_p'])}"
        found.append(f"{tests}.")
    return [*found, *filter(None, [fit["warning"]])]


def as_text(result: dict[str, Any]) -> str:
    lines = list(heading(result))
    for block in blocks(result):
        widths = [max(map(len, column)) for column in zip(block.head, *block.rows, strict=True)]
        rule = ["─" * width for width in widths]
        lines += ["", block.title]
        for first, *others in (block.head, rule, *block.rows):
            cells = (cell.rjust(width) for cell, width in zip(others, widths[1:], strict=True))
            lines.append("  ".join([first.ljust(widths[0]), *cells]))
    return "\n".join([*lines, "", *notes(result)]).rstrip()
