"""Fitting one model to a frame of prices, with no workspace and no Prefect."""

import logging
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from lagbook.api.backtest_scores import Scorer, actuals_of
from lagbook.api.prices import Prices
from lagbook.config import Outputs
from lagbook.engine.bars import Bars
from lagbook.engine.splitting import Wanted, load, split
from lagbook.errors import InputError
from lagbook.models.base import RETURN, Bools, Ints, Model, Origins
from lagbook.models.registry import build
from lagbook.models.tables import Table, Tables, stacked
from lagbook.validation import validated

log = logging.getLogger("lagbook")


@dataclass(frozen=True)
class Results:
    """Frames with the columns of the relations of the same names."""

    fits: pd.DataFrame
    coefficients: pd.DataFrame
    forecasts: pd.DataFrame
    """Also has `actual`, which is missing until the target day is among the prices."""
    _scorer: Scorer = field(repr=False, compare=False)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The forecasts that have come due, with their errors."""
        return self._scorer.scores(self.forecasts)

    @cached_property
    def scoreboard(self) -> pd.DataFrame:
        """Errors and verdicts against the yardstick. A missing ticker pools them all."""
        return self._scorer.scoreboard()


def fit(prices: pd.DataFrame, kind: str | type, **settings: Any) -> Results:
    """Fit one model to each ticker at its last bar, and forecast.

    `prices` has ticker, date and adj_close, and optionally the other bar columns. The settings are
    those of a [models.*] table, and `horizons`, `benchmark` and `calendar`.
    """
    return backtest(prices, 1, kind=kind, **settings)


def backtest(
    prices: pd.DataFrame, origins: int = 250, *, kind: str | type, **settings: Any
) -> Results:
    """Refit and forecast at each ticker's last `origins` bars. Coefficients are the last fit's."""
    if not isinstance(origins, int | np.integer) or origins < 1:
        raise InputError(f"origins cannot be {origins!r}: it should be a whole number, 1 or more.")
    shared = {key: settings.pop(key) for key in Outputs.model_fields if key in settings}
    outputs, model = validated(Outputs, shared), build({"kind": kind, **settings})
    data, horizons = Prices(prices, outputs.calendar, outputs.benchmark), np.array(outputs.horizons)
    model, own = model.bound(data.catalogue).for_its_target(None)
    data.require_for(model)
    if origins > 1 and model.quantity is None and model.coefficients != "daily":
        log.warning(
            "This formula only explains, so the backtest has no forecasts. Lag its terms to "
            'forecast, or set coefficients="daily" for a fit at every origin.'
        )
    bars = Bars.read(data)
    members = np.array([not own or ticker in own for ticker in bars.tickers])
    at = _origins(model, bars, data.observed, members, origins)
    fitted = partial(_fitted, data, bars, at, members, horizons)
    made = fitted(model)
    tables = {name: bars.dated(table) for name, table in vars(made).items()}
    forecasts, row = tables["forecasts"], {"row": made.forecasts["row"]}
    ret = forecasts["value"] if model.quantity == RETURN else np.nan * forecasts["value"]
    forecasts |= {"ret": ret, "price": forecasts["origin_close"] * np.exp(ret)}
    forecasts["value"] = forecasts.pop("value")
    forecasts["actual"] = actuals_of(data, bars, model.quantity, forecasts | row)
    scorer = Scorer(bars, model, forecasts | row, fitted)
    names = pd.array([*data.tickers, model.kind], dtype="str")
    frames = {name: _framed(data, names, table) for name, table in tables.items()}
    return Results(**frames, _scorer=scorer)


def _fitted(
    data: Prices, bars: Bars, origins: Origins, members: Bools, horizons: Ints, model: Model
) -> Tables:
    wanted = {model.kind: Wanted(model, origins, members)}
    return stacked(
        [
            load(data, bars, wanted, share, horizons, wait=False).fit().tables[model.kind]
            for share in split(bars, wanted, horizons, workers=1)
        ]
    )


def _origins(model: Model, bars: Bars, usable: Bools, members: Bools, count: int) -> Origins:
    """A ticker with no price at all gets its last row, so that it has a fit that says so."""
    usable[bars.offsets[1:][~np.logical_or.reduceat(usable, bars.offsets[:-1])] - 1] = True
    origins = Origins.last(bars.offsets, usable, count)
    origins.detailed[:] |= model.coefficients == "daily"
    return origins.where(members[bars.owners(origins.rows)])


def _framed(data: Prices, names: ExtensionArray, table: Table) -> pd.DataFrame:
    """`names` are the tickers' and, last, the model's."""
    series = table.pop("series")
    keys = {"ticker": names.take(series), "model": names.take(np.full_like(series, len(names) - 1))}
    for column in {"origin", "target"} & set(table):
        table[column] = data.labels(table[column])
    return pd.DataFrame(keys | table, copy=False)
