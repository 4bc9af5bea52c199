"""The monthly fits as a long table, which is how they are stored and handed back."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagbook.models.bands.features import NAMES
from lagbook.models.bands.fit import MonthlyFit

FitTable = Mapping[str, NDArray[Any]]
"""The columns kind, cutoff, horizon, term and estimate. The first three are a `FitKey`."""

ENDS = ("lo80", "hi80", "lo95", "hi95")
TERMS = (*NAMES, *ENDS, "deviation")


class FitKey(NamedTuple):
    kind: int
    """The kind of bar: see `features.RANGE`."""
    cutoff: int
    """The start of a month in epoch seconds. Only bars that closed before it inform the fit."""
    horizon: int


def to_table(fits: Mapping[FitKey, MonthlyFit]) -> FitTable:
    keys = np.array(list(fits), np.int64).reshape(-1, len(FitKey._fields))
    estimates = [[*fit.coefficients, *fit.ends, fit.deviation] for fit in fits.values()]
    return dict(zip(FitKey._fields, keys.T.repeat(len(TERMS), axis=1), strict=True)) | {
        "term": np.array(TERMS * len(fits), object),
        "estimate": np.array(estimates, np.float64).ravel(),
    }


def from_table(table: FitTable) -> dict[FitKey, MonthlyFit]:
    """The fits of a table whose rows are in any order."""
    found: dict[FitKey, dict[str, float]] = defaultdict(dict)
    columns = (table[name].tolist() for name in (*FitKey._fields, "term", "estimate"))
    for *key, term, estimate in zip(*columns, strict=True):
        found[FitKey(*key)][term] = estimate
    return {
        key: MonthlyFit(
            np.array([terms[name] for name in NAMES]),
            np.array([terms[name] for name in ENDS]),
            terms["deviation"],
        )
        for key, terms in found.items()
    }
