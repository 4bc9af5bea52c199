"""What both shapes of plug-in share: their settings, and their answers as Fits."""

from abc import abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, PrivateAttr

from lagbook.models.base import Fits, Model, Origins
from lagbook.models.plugins.calls import Recipe
from lagbook.models.plugins.code import Code
from lagbook.models.plugins.process import RunBatch, running

SECONDS_PER_CALL = 30.0
SECONDS_PER_POOLED_CALL = 300.0


class PlugIn(Model):
    plug_in: ClassVar[bool] = True

    time_limit: float | None = Field(default=None, gt=0, le=86_400)
    """Seconds for one call of the class."""

    @abstractmethod
    def recipe(self) -> Recipe: ...

    def running(self) -> AbstractContextManager[RunBatch]:
        """One ticker may hang by itself, so another is tried. A pooled fit has no other."""
        usual = SECONDS_PER_POOLED_CALL if self.pooled else SECONDS_PER_CALL
        return running(self.recipe(), self.time_limit or usual, patience=1 if self.pooled else 2)


class UsersClass(Model):
    """The settings of a model whose `kind` is `module:Class`."""

    params: dict[str, Any] = Field(default={})
    """For the class's constructor."""

    _code: Code = PrivateAttr()

    def __hash__(self) -> int:
        return hash((self.kind, self.window))

    def with_code(self, code: Code) -> Self:
        self._code = code
        return self

    @property
    def fingerprint(self) -> str:
        return self._code.fingerprint


@dataclass(frozen=True)
class Description:
    """What is known of one fit beside its forecasts."""

    n: int
    coefficients: Mapping[str, tuple[float, float]]
    """Estimates and standard errors, by term."""
    rss: float = np.nan
    tss: float = np.nan


def with_details(fits: Fits, details: list[Description | None]) -> Fits:
    """The fits with one of these for each detailed fit: None where it was not made."""
    terms = list(dict.fromkeys(term for one in details if one for term in one.coefficients))
    count = len(details)
    filled = Fits.blank(terms, Origins(np.arange(count), np.ones(count, np.bool_)), 0, 0)
    filled.used[:], rss = False, np.full(count, np.nan)
    for slot, one in enumerate(details):
        if one is not None:
            filled.n[slot], rss[slot], filled.tss[slot] = one.n, one.rss, one.tss
            filled.parameters[slot] = len(one.coefficients) or np.nan
            for term, (estimate, error) in one.coefficients.items():
                cell = slot, terms.index(term)
                filled.estimate[cell], filled.std_error[cell] = estimate, error
                filled.used[cell] = True
    kept = {name: getattr(fits, name) for name in ("status", "forecast", "bands", "reasons")}
    return replace(filled, rss=rss, **kept)
