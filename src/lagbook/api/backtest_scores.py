"""What happened after a frame's forecasts, and how they did."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lagbook.api.prices import Prices
from lagbook.api.scoreboards import scoreboard_of
from lagbook.engine.actuals import actuals, formula_of
from lagbook.engine.bars import Bars
from lagbook.engine.joins import find, on_day, taken
from lagbook.models.base import Floats, Model, Quantity
from lagbook.models.grouping import picked
from lagbook.models.scoring import winkler
from lagbook.models.tables import BAND_COLUMNS, Table, Tables
from lagbook.store.design import Rows

_SPREAD_HALF_LIFE = 20


def actuals_of(data: Prices, bars: Bars, quantity: Quantity | None, made: Table) -> Floats:
    """For each forecast what happened, or NaN."""
    rows = made["row"]
    if quantity is None or not len(rows):
        return np.full(len(rows), np.nan)
    series, target = made["series"], made["target"]
    if not quantity.is_return:
        return actuals(data, formula_of(data, quantity.name), bars.tickers, series, target)
    # Unless the ticker has a gap or has ended, the target is so many rows on.
    last = bars.offsets[1:][series] - 1
    at = np.minimum(rows + made["horizon"], last)
    elsewhere = np.flatnonzero(bars.day[at] != target)
    price = bars.price[at]
    price[elsewhere] = np.nan
    if len(sought := elsewhere[target[elsewhere] <= bars.day[last[elsewhere]]]):
        found = on_day(Rows(bars.offsets, bars.day, {}), series[sought], target[sought])
        price[sought] = taken(bars.price, found)
    return np.log(price / made["origin_close"])


@dataclass(frozen=True)
class Scorer:
    """Makes a backtest's scores when they are first asked for."""

    bars: Bars
    model: Model
    made: Table
    """The forecasts, with `actual` and their origins' `row`."""
    fitted: Callable[[Model], Tables]
    """Fits another model at the same origins."""

    def scores(self, forecasts: pd.DataFrame) -> pd.DataFrame:
        due = forecasts[forecasts.actual.notna()].reset_index(drop=True)
        due["error"] = due.actual - due.value
        due["abs_log_error"] = (due.actual - due.ret).abs()
        if BAND_COLUMNS[0] in due:
            due = due.assign(
                **_bands({name: due[name].to_numpy() for name in ("value", *BAND_COLUMNS)})
            )
            for level in (80, 95):
                due[f"winkler{level}"] = winkler(
                    due[f"lo{level}"], due[f"hi{level}"], due.actual, level
                )
        return due

    def scoreboard(self) -> pd.DataFrame:
        made, count = self.made, len(self.made["value"])
        naive, spread = self._yardstick()
        pairs = {
            name: made[name]
            for name in ("series", "horizon", "origin", "target", "value", "actual")
        }
        pairs |= {"naive": naive, "spread": spread, "model": np.zeros(count, np.int8)}
        pairs |= dict.fromkeys(("is_live", "bounces"), np.zeros(count, bool))
        if BAND_COLUMNS[0] in made:
            pairs |= _bands(made)
        quantity = self.model.quantity.name if self.model.quantity else ""
        pairs = picked(pairs, np.isfinite(made["actual"] + naive))
        return scoreboard_of(pairs, self.bars.tickers, self.model.kind, quantity)

    def _yardstick(self) -> tuple[Floats, Floats]:
        """The yardstick's forecasts, and how large its errors were expected to be."""
        made, quantity = self.made, self.model.quantity
        if quantity is None or quantity.is_return:
            return np.zeros(len(made["row"])), self._recent_moves()[made["row"]]
        naive = self.fitted(quantity.yardstick(Model.model_fields["window"].default)).forecasts
        keys, sought = ((table["row"] << 16) + table["horizon"] for table in (naive, made))
        order = np.argsort(keys)
        at = find(keys[order], sought)
        width = naive["to_hi95"] - naive["to_lo95"] if len(keys) else np.zeros(0)
        return taken(naive["value"][order], at), taken(width[order], at)

    def _recent_moves(self) -> Floats:
        """Each bar's typical move of late. It stands in for the bands, which a frame has not."""
        owners = self.bars.owners(np.arange(len(self.bars.day)))
        squares = pd.Series(np.log(self.bars.price)).groupby(owners).diff() ** 2
        return np.sqrt(squares.groupby(owners).ewm(halflife=_SPREAD_HALF_LIFE).mean().to_numpy())


def _bands(made: Table) -> Table:
    return {name.removeprefix("to_"): made["value"] + made[name] for name in BAND_COLUMNS}
