"""Is a regression on trending levels spurious?"""

from typing import Any

import numpy as np

from lagbook.formula import Formula
from lagbook.models.base import Floats
from lagbook.models.regress.inference import quietly
from lagbook.models.regress.sample import Sample

LEAST_ROWS = 20
MOST_REGRESSORS = 5
"""The published tables of the cointegration test end here."""


def _persistent(series: Floats) -> bool:
    from statsmodels.tsa.stattools import acf

    with quietly():
        return bool(acf(series, nlags=1)[1] > 0.9 - 8 / len(series))


def spurious_check(formula: Formula, sample: Sample) -> dict[str, Any]:
    """unit_root_p (augmented Dickey–Fuller), cointegration_p (Engle–Granger) and a warning.

    All are None unless the target is persistent, as a price is and a return is not. Of pooled
    tickers, the one with the most rows is tested.
    """
    from statsmodels.tsa.stattools import adfuller, coint

    rows = sample.used & (sample.owners == np.bincount(sample.owners[sample.used]).argmax())
    y, x = sample.y[rows], sample.x[rows]
    result: dict[str, Any] = dict.fromkeys(("unit_root_p", "cointegration_p", "warning"))
    if len(y) < LEAST_ROWS or not _persistent(y):
        return result

    reads = [set(t.variables) for t in (formula.target, *formula.terms)]
    own_past = any(variables & reads[0] for variables in reads[1:])
    trend = "ct" if any(v.name == "t" for variables in reads for v in variables) else "c"
    levels = [
        column
        for column, variables in enumerate(reads[1:])
        if not all(v.in_advance for v in variables) and _persistent(x[:, column])
    ]
    with quietly():
        try:
            result["unit_root_p"] = float(adfuller(y, regression=trend, result_object=True).pvalue)
            if not own_past and 1 <= len(levels) <= MOST_REGRESSORS:
                result["cointegration_p"] = float(coint(y, x[:, levels], trend=trend)[1])
        except (ValueError, np.linalg.LinAlgError):  # a series with no noise has nothing to test
            return result

    if not result["unit_root_p"] > 0.05:
        return result
    wanders = "The target wanders like a random walk"
    if own_past:
        result["warning"] = (
            f"{wanders}, so its own lags give a high R² by themselves. Judge it by a hold-out test."
        )
    elif result["cointegration_p"] is None or result["cointegration_p"] > 0.05:
        unless = (
            "" if result["cointegration_p"] is None else " and is not cointegrated with the terms"
        )
        result["warning"] = (
            f"{wanders}{unless}, so R² and p may be spurious. Try returns or diff()."
        )
    return result
