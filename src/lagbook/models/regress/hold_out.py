"""The hold-out test: forecasts one step ahead with frozen coefficients, beside a yardstick."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lagbook.errors import InputError
from lagbook.formula import Formula, Variable
from lagbook.formula.nodes import Call, Node
from lagbook.formula.overlap import overlap
from lagbook.models.base import Bools, Floats, Ints, Origins, Panel
from lagbook.models.regress.sample import Sample
from lagbook.models.smoothing import Smoothing, smoothed
from lagbook.models.targets import as_return
from lagbook.models.verdict import judge, loss_moments
from lagbook.variables import PRICES

_OF_SKILL = ("oos_r2", "p", "hit_rate", "hit_rate_by_chance")
"""These are left out where the target's known part would pass for skill."""


@dataclass(frozen=True)
class HoldOut:
    formula: Formula
    sample: Sample
    rows: Bools
    """The rows that are tested."""
    yardstick: str
    """zero, last value or smoothing."""
    naive: Floats
    """The yardstick's forecast of each row tested."""

    @classmethod
    def of(cls, formula: Formula, sample: Sample, usable: Bools) -> Self:
        """The test on those of the usable rows that are in its range and have a yardstick."""
        assert sample.in_test is not None
        rows = sample.in_test & usable
        name, naive = _yardstick(formula.target.node, sample, rows)
        rows &= np.isfinite(naive)
        if not rows.any():
            raise InputError("No complete row is in the hold-out range. Check its dates.")
        return cls(formula, sample, rows, name, naive[rows])

    @property
    def actual(self) -> Floats:
        return self.sample.y[self.rows]

    def measures(self, forecast: Floats) -> dict[str, Any]:
        """How the forecasts of the rows tested did."""
        actual, naive = self.actual, self.naive
        mse, naive_mse = np.mean((actual - forecast) ** 2), np.mean((actual - naive) ** 2)
        with np.errstate(all="ignore"):
            found = {
                "mse": mse,
                "naive_mse": naive_mse,
                "rmse": np.sqrt(mse),
                "mae": np.abs(actual - forecast).mean(),
                "abs_log_error": np.abs(self._log_errors(forecast)).mean(),
                **_directions(np.sign(forecast - naive), np.sign(actual - naive)),
                "rmse_vs_naive": np.sqrt(mse / naive_mse),
                "oos_r2": 1 - mse / naive_mse,
                "p": self._p(forecast, float(naive_mse)),
            }
        if partly_known := overlap(self.formula.target.node) > 0:
            found |= dict.fromkeys(_OF_SKILL, np.nan)
        about = {"n": len(actual), **self.sample.dates(self.rows), "yardstick": self.yardstick}
        about["partly_known"] = partly_known
        return about | {name: float(value) for name, value in found.items()}

    def gains(self, forecast: Floats) -> tuple[Ints, Floats]:
        """Each date tested, and the squared error that its forecasts saved beside the yardstick."""
        assert self.sample.day is not None
        days, place = np.unique(self.sample.day[self.rows], return_inverse=True)
        saved = (self.actual - self.naive) ** 2 - (self.actual - forecast) ** 2
        return days, np.bincount(place, saved).astype(float)

    def _p(self, forecast: Floats, naive_mse: float) -> float:
        """The scoreboard's Diebold–Mariano test, that the two forecasts are equally good."""
        losses, one = -self.gains(forecast)[1], np.array([1])
        board = {"horizon": one, "n": one * self.rows.sum(), "naive_mse": one * naive_mse}
        moments = loss_moments(losses, np.array([0, len(losses)]), one)
        return float(judge(board | {"pooled": np.array([True])}, *moments)["p"][0])

    def _log_errors(self, forecast: Floats) -> Floats:
        """ln(forecast / actual) of the prices, or of what the target is the log of."""
        formula, actual = self.formula, self.actual
        if formula.forecasts and self.sample.price is not None:
            price = self.sample.a_row_earlier(self.sample.price)[self.rows]
            return as_return(formula, forecast, price) - as_return(formula, actual, price)
        match formula.target.node:
            case Call("log", _):
                return forecast - actual
            case Variable(name) if name in PRICES:
                return np.log(forecast / actual)
        return np.full(1, np.nan)


def _directions(called: Floats, happened: Floats) -> dict[str, float]:
    """The share of calls that were right, and the share that the same calls would get shuffled.

    A forecast equal to the yardstick's is no call. Where most values lie on one side of the
    yardstick, always calling that side is right more than half the time, and shows no skill.
    """
    called, happened = called[called != 0], happened[called != 0]
    if not len(called):
        return {"hit_rate": np.nan, "hit_rate_by_chance": np.nan}
    chance = sum(np.mean(called == side) * np.mean(happened == side) for side in (-1, 1))
    return {"hit_rate": np.mean(called == happened), "hit_rate_by_chance": chance}


def _yardstick(target: Node, sample: Sample, rows: Bools) -> tuple[str, Floats]:
    """The night's: no change for a price or its move, and smoothing for any other quantity."""
    match target:
        case Variable("ret"):
            return "zero", np.zeros(len(rows))
        case Call("diff", (level,)) if _is_price(level):
            return "zero", np.zeros(len(rows))
        case level if _is_price(level):
            return "last value", sample.a_row_earlier(sample.y)
    return "smoothing", _smoothing(sample, rows)


def _is_price(node: Node) -> bool:
    """Whether it is a price or the log of one."""
    if isinstance(node, Call):
        return node.function == "log" and _is_price(node.arguments[0])
    return isinstance(node, Variable) and node.name in PRICES


def _smoothing(sample: Sample, rows: Bools) -> Floats:
    """Each of the rows' forecasts from its ticker's earlier values."""
    y, forecast = sample.y.copy(), np.full(len(rows), np.nan)
    targets = np.setdiff1d(np.flatnonzero(rows), sample.offsets, assume_unique=True)
    origins = Origins(targets - 1, np.zeros(len(targets), bool))
    window = Smoothing.model_fields["window"].default
    fits = smoothed(y, Panel(sample.offsets, y, y), origins, np.array([1]), window)
    forecast[targets] = fits.forecast[:, 0]
    too_early = rows & np.isnan(forecast)
    return np.where(too_early, _mean_or_last(sample), forecast) if too_early.any() else forecast


def _mean_or_last(sample: Sample) -> Floats:
    """For a history too short to choose a weight in: the better of smoothing's two extremes."""
    tickers = np.split(sample.y, sample.offsets[1:-1])
    with np.errstate(all="ignore"):
        means = np.concatenate([np.nancumsum(y) / np.isfinite(y).cumsum() for y in tickers])
    both = np.array([sample.a_row_earlier(means), sample.a_row_earlier(sample.y)])
    squares = (both - sample.y)[:, sample.used] ** 2
    return both[np.nansum(squares[:, np.isfinite(squares).all(axis=0)], axis=1).argmin()]
