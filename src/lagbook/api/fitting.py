"""Fitting one model to a frame of prices, with no workspace and no Prefect."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lagbook.api.prices import Prices
from lagbook.config import Outputs
from lagbook.engine.chunks import spans
from lagbook.engine.panels import read_panels
from lagbook.errors import InputError
from lagbook.models.base import RETURN, Origins
from lagbook.models.registry import build, validated
from lagbook.models.tables import Table, run_model, stacked


@dataclass(frozen=True)
class Results:
    """Frames with the columns of the relations of the same names."""

    fits: pd.DataFrame
    coefficients: pd.DataFrame
    forecasts: pd.DataFrame


def fit(prices: pd.DataFrame, kind: str, **settings: Any) -> Results:
    """Fit one model to each ticker at its last bar, and forecast.

    `prices` has ticker, date and adj_close, and optionally the other bar columns. The settings are
    those of a [models.*] table, and `horizons`, `benchmark` and `calendar`.
    """
    return backtest(prices, 1, kind=kind, **settings)


def backtest(prices: pd.DataFrame, origins: int = 250, *, kind: str, **settings: Any) -> Results:
    """Refit and forecast at each ticker's last `origins` bars. Coefficients are the last fit's."""
    if not isinstance(origins, int | np.integer) or origins < 1:
        raise InputError(f"origins cannot be {origins!r}: it should be a whole number, 1 or more.")
    shared = {key: settings.pop(key) for key in Outputs.model_fields if key in settings}
    outputs, model = validated(Outputs, shared), build({"kind": kind, **settings})
    data, horizons = Prices(prices, outputs.calendar, outputs.benchmark), np.array(outputs.horizons)
    model, own = model.bound(data.catalogue).for_its_target(None)
    if model.regression:
        data.require(model.regression)
    usable = np.isfinite(data.price)
    usable[data.offsets[1:][np.add.reduceat(usable, data.offsets[:-1]) == 0] - 1] = True
    wanted = Origins.last(data.offsets, usable, origins)
    if own:
        wanted = wanted.where(np.isin(data.tickers, own)[data.owners[wanted.rows]])

    parts = []
    for first, end in spans(data.offsets, wanted.rows, at_least=1):
        lo = data.offsets[first]
        some = wanted.within(lo, data.offsets[end])
        read = read_panels(
            data, data.tickers[first:end], {kind: model}, horizons, {kind: some.rows}
        )
        parts.append(run_model(model, read[kind].panel, some, horizons, lo))
    tables = stacked(parts)

    def framed(table: Table) -> pd.DataFrame:
        rows = table.pop("row")
        keys = {
            "ticker": pd.array(data.tickers, dtype="str").take(data.owners[rows]),
            "model": pd.array([kind], dtype="str").take(np.zeros_like(rows)),
            "origin": data.labels(data.day[rows]),
        }
        return pd.DataFrame(keys | table, copy=False)

    made = tables.forecasts
    close, value = data.price[made["row"]], made.pop("value")
    ret = value if model.quantity == RETURN else np.full(len(value), np.nan)
    made["target"] = data.labels(data.targets(made["row"], made["horizon"]))
    made |= {"origin_close": close, "ret": ret, "price": close * np.exp(ret), "value": value}
    return Results(framed(tables.fits), framed(tables.coefficients), framed(made))
