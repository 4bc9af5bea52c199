"""A model with its name, and what identifies its rows in the ledger."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lagbook.config.secrets import without_secrets
from lagbook.errors import InputError
from lagbook.hashing import short_hash
from lagbook.models.base import Model
from lagbook.variables import Catalogue

YARDSTICK = "naive"
"""The name that each quantity's yardstick goes by."""
_FORMULA_SETTINGS = {"formula", "exog", "target"}


@dataclass(frozen=True)
class Spec:
    name: str
    model: Model
    tickers: tuple[str, ...] | None
    benchmark: str | tuple[str, ...] | None
    variables: dict[str, str] = field(default_factory=dict)
    """What the model reads, each with its definition's fingerprint. `bound` fills it in."""
    hash: str = ""
    """Its `spec` in the ledger, which the store gives it."""
    series: tuple[str, ...] = ()
    """Those of its variables that it waits for when they are overdue."""

    @property
    def key(self) -> str:
        """Tells it from the other specs of a run, since every yardstick has the same name."""
        return f"{self.name} {self.hash}"

    @property
    def peers(self) -> list[str]:
        return self.model.regression.peers if self.model.regression else []

    @property
    def reads_other_tickers(self) -> bool:
        """Whether any modelled ticker's bars bear on every forecast, other than as `market`."""
        return self.model.pooled or bool(self.model.regression and self.model.regression.ranked)

    def bound(self, catalogue: Catalogue) -> "Spec":
        """Raises an InputError if the model needs a variable that is missing or cannot be used."""
        model = self.model.bound(catalogue)
        names = {name for name in model.variables if name in catalogue}
        if model.regression:
            names |= set(model.regression.reads)
        variables = {name: catalogue[name].fingerprint for name in sorted(names)}
        if objection := catalogue.objection(names, to_forecast=model.forecasts):
            raise InputError(objection)
        series = tuple(name for name in variables if catalogue[name].overdue_at)
        return replace(self, model=model, variables=variables, series=series)

    @property
    def settings(self) -> str:
        """Every setting, as JSON, for people to read. It is stored, and shown in the report."""
        resolved = self.model.model_dump(mode="json") | {"benchmark": self.benchmark}
        if resolved.get("formula") and self.model.regression:
            resolved["formula"] = self.model.regression.canonical
        return json.dumps(without_secrets(resolved), sort_keys=True)

    @property
    def identity(self) -> str:
        """A hash of what decides the forecasts, and of nothing else.

        Settings at their defaults are left out, so that a release that adds one changes no hash.
        """
        model, formula = self.model, self.model.regression
        idle = (
            model.presentation
            | _FORMULA_SETTINGS
            | ({"window"} if model.kind == "naive" else set())
        )
        decisive = model.model_dump(mode="json", exclude_defaults=True, exclude=set(idle))
        besides = {
            "kind": model.kind,
            "formula": formula and formula.identity,
            "code": model.fingerprint,
            "variables": {name: mark for name, mark in self.variables.items() if mark},
            "benchmark": "market" in self.variables and _in_order(self.benchmark),
        }
        return short_hash(decisive | {name: value for name, value in besides.items() if value})

    @property
    def presentation(self) -> str:
        """A hash of what changes the tables of fits and coefficients, and no forecast."""
        model = self.model
        shown = model.model_dump(
            mode="json", exclude_defaults=True, include=set(model.presentation)
        )
        return short_hash([shown, model.regression.names if model.regression else None])


def _in_order(tickers: str | Sequence[str] | None) -> list[str]:
    return sorted([tickers] if isinstance(tickers, str) else tickers or ())


def with_yardsticks(specs: Sequence[Spec], everyone: Sequence[str], window: int) -> list[Spec]:
    """The specs and each quantity's yardstick, which covers the tickers of all its models."""
    yardsticks: dict[str, Spec] = {}
    for spec in specs:
        if quantity := spec.model.quantity:
            first = (
                spec
                if spec.name == YARDSTICK
                else Spec(YARDSTICK, quantity.yardstick(window), (), spec.benchmark)
            )
            so_far = yardsticks.get(quantity.name, first)
            tickers = dict.fromkeys([*(so_far.tickers or ()), *(spec.tickers or everyone)])
            yardsticks[quantity.name] = replace(so_far, tickers=tuple(tickers))
    return [*yardsticks.values(), *(spec for spec in specs if spec.name != YARDSTICK)]
