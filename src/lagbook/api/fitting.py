"""Fitting one model to a frame of prices, with no workspace and no Prefect."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lagbook.api.prices import Prices
from lagbook.config import Outputs
from lagbook.engine.chunks import spans
from lagbook.engine.panels import Columns
from lagbook.errors import InputError
from lagbook.models.base import RETURN, Origins
from lagbook.models.registry import build, validated
from lagbook.models.tables import Table, run_model, stacked
from lagbook.store.design import Design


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
    model, own = model.for_its_target(None)
    data, horizons = Prices(prices, outputs.calendar), np.array(outputs.horizons)
    usable = np.isfinite(data.panel.price)
    usable[data.offsets[1:][np.add.reduceat(usable, data.offsets[:-1]) == 0] - 1] = True
    wanted = Origins.last(data.offsets, usable, origins)
    if own:
        wanted = wanted.where(np.isin(data.tickers, own)[data.owners[wanted.rows]])

    parts = []
    with (
        data.database(model.regression, outputs.benchmark)
        if model.regression
        else nullcontext() as con
    ):
        for first, end in spans(data.offsets, wanted.rows, at_least=1):
            design, lo = Design(), data.offsets[first]
            columns = Columns(design, model, horizons)
            rows = design.read(con, data.tickers[first:end]) if con else None
            panel = columns.panel(data.panel.part(first, end), rows)
            parts.append(
                run_model(model, panel, wanted.within(lo, data.offsets[end]), horizons, lo)
            )
    tables = stacked(parts)

    def framed(table: Table) -> pd.DataFrame:
        rows = table.pop("row")
        keys = {
            "ticker": pd.array(data.tickers, dtype="str").take(data.owners[rows]),
            "model": pd.array([kind], dtype="str").take(np.zeros_like(rows)),
            "origin": _dates(data.day[rows]),
        }
        return pd.DataFrame(keys | table, copy=False)

    made = tables.forecasts
    close, value = data.panel.price[made["row"]], made.pop("value")
    ret = value if model.quantity == RETURN else np.full(len(value), np.nan)
    made["target"] = _dates(data.targets(made["row"], made["horizon"]))
    made |= {"origin_close": close, "ret": ret, "price": close * np.exp(ret), "value": value}
    return Results(framed(tables.fits), framed(tables.coefficients), framed(made))


def _dates(days: np.ndarray) -> np.ndarray:
    """In the unit that DuckDB gives dates in."""
    return (days * 86_400_000_000).view("datetime64[us]")
