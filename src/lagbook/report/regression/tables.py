"""A regression's figures as small tables of text, for the terminal, a notebook and the page."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lagbook.models.regress.analysis import Analysis
from lagbook.models.scoreboard import PARTLY_KNOWN

MOST_SUBSETS = 15
MOST_COLUMNS = 8
"""Of estimates side by side, for several penalties or several tickers."""
LONG = 12
"""A table of more coefficients than this comes after the measures of the fit."""


@dataclass(frozen=True)
class Block:
    title: str
    head: list[str]
    rows: list[list[str]]
    remark: str = ""


def number(value: Any, digits: int = 6) -> str:
    if value is None or not math.isfinite(value):
        return "–"
    return f"{value + 0.0:.{digits}g}"


def p_value(value: float) -> str:
    return "–" if math.isnan(value) else "<0.0001" if value < 1e-4 else f"{value:.4f}"


def _decimals(value: float, places: int = 6) -> str:
    return f"{value:z.{places}f}" if abs(value) < 1000 else number(value)


def _percent(share: float) -> str:
    return f"{share:.1%}" if math.isfinite(share) else "–"


Columns = Mapping[str, tuple[str, Callable[[Any], str]]]
"""For each heading, the key of its figure and the way to write it."""
_COUNT = "{:,}".format
_R2: Columns = {"R²": ("r2", _decimals), "adj. R²": ("adj_r2", _decimals)}
_TERM: Columns = {"term": ("term", str), "estimate": ("estimate", partial(number, digits=7))}
_INFERENCE: Columns = {
    "std error": ("std_error", partial(number, digits=7)),
    "t": ("t", partial(number, digits=4)),
    "p": ("p", p_value),
    "95% low": ("ci_low", partial(number, digits=5)),
    "95% high": ("ci_high", partial(number, digits=5)),
    "VIF": ("vif", partial(number, digits=3)),
}
_FIT: Columns = {
    **_R2,
    **{label: (label.lower(), number) for label in ("RMSE", "RSS", "AIC", "BIC", "F")},
    "p of F": ("f_p", p_value),
}
_RESIDUALS: Columns = {
    "Durbin–Watson": ("durbin_watson", partial(_decimals, places=3)),
    "Ljung–Box p": ("ljung_box_p", p_value),
    "Breusch–Pagan p": ("breusch_pagan_p", p_value),
    "Jarque–Bera p": ("jarque_bera_p", p_value),
}
_OUT_OF_SAMPLE: Columns = {"out-of-sample R²": ("oos_r2", partial(_decimals, places=4))}
_HOLD_OUT: Columns = {
    "rows": ("n", _COUNT),
    **_OUT_OF_SAMPLE,
    "RMSE ÷ naive": ("rmse_vs_naive", partial(_decimals, places=4)),
    "p": ("p", p_value),
    "MSE": ("mse", number),
    "naive MSE": ("naive_mse", number),
    "MAE": ("mae", number),
    "|ln(f/a)|": ("abs_log_error", number),
    "direction right": ("hit_rate", _percent),
    "by chance": ("hit_rate_by_chance", _percent),
}
_YARDSTICKS = {
    "zero": "Naive is no change in the price: a forecast of zero.",
    "last value": "Naive is no change in the price: the last value.",
    "smoothing": "Naive is exponential smoothing of the target's own earlier values.",
}


def _block(
    title: str, columns: Columns, records: Sequence[Mapping[str, Any]], remark: str = ""
) -> Block:
    """A column without any figure is left out."""
    cells = {
        label: [write(record[key]) for record in records] for label, (key, write) in columns.items()
    }
    cells = {label: texts for label, texts in cells.items() if set(texts) - {"–"}}
    return Block(
        title, list(cells), [list(row) for row in zip(*cells.values(), strict=True)], remark
    )


def blocks(analysis: Analysis) -> list[Block]:
    """The tables of one result. What answers the question comes first."""
    first = f", at λ = {number(analysis.fit['penalty'], 4)}" if len(analysis.equations) > 1 else ""
    measures = [
        _block(f"Fit{first}", _FIT, [analysis.fit]),
        _block(f"Tests of the residuals{first}", _RESIDUALS, [analysis.fit]),
    ]
    terms = _coefficients(analysis)
    found = [terms, *measures] if len(terms.rows) <= LONG else [*measures, terms]
    if analysis.subsets is not None:
        found.append(_subsets(analysis))
    if analysis.tests:
        test = analysis.tests[0]
        title = f"Hold-out, {test['first_date']} to {test['last_date']}, one step ahead{first}"
        remark = f"{_verdict(test)} {_YARDSTICKS[test['yardstick']]}"
        found.insert(0, _block(title, _HOLD_OUT, [test], remark))
    if len(analysis.equations) > 1:
        found.insert(0, _penalties(analysis))
    return [block for block in found if block.rows]


def _verdict(test: Mapping[str, Any]) -> str:
    if test["partly_known"]:
        return PARTLY_KNOWN
    if not test["p"] <= 0.05:
        return "These rows cannot tell the model from naive."
    return f"The model does {'better' if test['oos_r2'] > 0 else 'worse'} than naive on these rows."


def _coefficients(analysis: Analysis) -> Block:
    table = analysis.equations[0].coefficients
    if analysis.options.method == "ols":
        records = [{key: table[key][at] for key in table} for at in range(len(table["term"]))]
        return _block("Coefficients", {**_TERM, **_INFERENCE}, records)

    shown = analysis.equations[:MOST_COLUMNS]
    estimates = np.column_stack([equation.coefficients["estimate"] for equation in shown])
    kept = estimates.any(axis=1)
    rows = [
        [term, *(number(value, 7) for value in values)]
        for term, values in zip(table["term"][kept], estimates[kept], strict=True)
    ]
    head = [f"λ = {number(equation.fit['penalty'], 4)}" for equation in shown]
    remarks = []
    if not kept.all():
        remarks.append(f"Not listed, being zero: {(~kept).sum()} of the {len(estimates)} terms.")
    if len(shown) < len(analysis.equations):
        remarks.append(f"These are the first {len(shown)} penalties. --json has them all.")
    return Block("Coefficients", ["term", *head], rows, " ".join(remarks))


def _penalties(analysis: Analysis) -> Block:
    columns: Columns = {
        "λ": ("penalty", partial(number, digits=4)),
        "slopes left": ("slopes", str),
        "R²": _R2["R²"],
        **{label: _FIT[label] for label in ("RMSE", "BIC")},
    }
    records = [
        one.fit
        | {"slopes": np.count_nonzero(one.coefficients["estimate"][analysis.formula.intercept :])}
        for one in analysis.equations
    ]
    if analysis.tests:
        columns = {**columns, "hold-out MSE": ("mse", number), **_OUT_OF_SAMPLE}
        records = [test | record for record, test in zip(records, analysis.tests, strict=True)]
    return _block("Penalties", columns, records)


def _subsets(analysis: Analysis) -> Block:
    table = analysis.subsets
    assert table is not None
    count = min(len(table["terms"]), MOST_SUBSETS)
    columns: Columns = {
        "terms": ("terms", " + ".join),
        "RSS": ("rss", partial(number, digits=7)),
        **_R2,
        "BIC": ("bic", partial(number, digits=7)),
        **({"hold-out MSE": ("test_mse", partial(number, digits=7))} if analysis.tests else {}),
    }
    which = "Subsets" if count == len(table["terms"]) else f"The best {count} subsets"
    records = [{key: table[key][at] for key in table} for at in range(count)]
    return _block(f"{which}, by BIC", columns, records)


def comparison(analyses: Sequence[Analysis]) -> Block:
    """A row for each ticker. With several penalties, it is that of the first."""
    estimates = [
        dict(zip(table["term"], table["estimate"], strict=True))
        for table in (analysis.equations[0].coefficients for analysis in analyses)
    ]
    terms = list(dict.fromkeys(term for found in estimates for term in found))
    columns: Columns = {"ticker": ("ticker", str), "rows": ("n", _COUNT), "R²": _R2["R²"]}
    if analyses[0].tests:
        columns = {**columns, **_OUT_OF_SAMPLE, "p": _HOLD_OUT["p"]}
    block = _block("", columns, [next(iter(one.tests), {}) | one.fit for one in analyses])
    shown = terms if len(terms) <= MOST_COLUMNS else []
    rows = [
        [*row, *(number(found.get(term), 4) for term in shown)]
        for row, found in zip(block.rows, estimates, strict=True)
    ]
    return Block("The tickers side by side", [*block.head, *shown], rows)
