"""Models of one series other than the return, and the return that a forecast price implies."""

from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import field_validator, model_validator

from lagbook.errors import InputError
from lagbook.formula import Formula, parse
from lagbook.models.base import Fits, Floats, Ints, Model, Origins, Panel


class OfOneSeries(Model):
    """A model of the return, or with `target`, of that expression's value on each later day."""

    target: str | None = None

    @field_validator("target")
    @classmethod
    def _check_target(cls, text: str | None) -> str | None:
        if text is None:
            return None
        if "~" in text:
            raise ValueError('write only the series to forecast, such as "log(volume)".')
        formula = parse(f"{text} ~ 1")
        if formula.forecasts == "change":
            raise ValueError('to forecast the price, write "adj_close".')
        return None if formula.forecasts == "return" else formula.target.name

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        if self.target is not None and getattr(self, "scale", None) == "price":
            raise ValueError("set target or scale, not both.")
        return self

    @property
    def regression(self) -> Formula | None:
        return None if self.target is None else self.parsed(f"{self.target} ~ 1")

    def check_formula(self) -> None:
        if self.target is not None and not self.parsed(f"{self.target} ~ 1").predictive:
            raise InputError(f"target: {self.target} depends on later days, so it has no forecast.")

    def series(self, panel: Panel) -> Floats:
        """(rows,) the target, or the return."""
        if self.target is None:
            return panel.ret
        assert panel.target is not None
        return panel.target

    def of_its_quantity(self, fits: Fits, panel: Panel, origins: Origins) -> Fits:
        """The fits with forecasts of the target turned into returns, if it is a price."""
        if self.regression is None:
            return fits
        price = panel.price[origins.rows, None]
        return replace(fits, forecast=as_return(self.regression, fits.forecast, price))


def as_return(formula: Formula, value: Floats, price: Floats) -> Floats:
    """The log return from `price` that a value of the target implies, or else that value."""
    match formula.forecasts:
        case "log price":
            return value - np.log(price)
        case "price":
            return implied_return(value, price)
        case "change":
            return implied_return(price + value, price)
    return value


def implied_return(forecast_price: Floats, price: Floats) -> Floats:
    """The log return from `price` to the forecast; NaN for a forecast that is not above zero."""
    return np.log(np.where(forecast_price > 0, forecast_price, np.nan) / price)


def newest_values(series: Floats, rows: Ints) -> Floats:
    """A series' last value at or before each row. The row's ticker must have one."""
    present = np.flatnonzero(np.isfinite(series))
    return np.append(np.nan, series[present])[np.searchsorted(present, rows, side="right")]


def changes(series: Floats, panel: Panel) -> Floats:
    """Each value less the same ticker's one before, with gaps closed up."""
    present = np.flatnonzero(np.isfinite(series))
    follows = np.diff(panel.owners(present)) == 0
    moves = np.full(len(series), np.nan)
    moves[present[1:][follows]] = np.diff(series[present])[follows]
    return moves
