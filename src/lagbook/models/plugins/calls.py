"""Calling a model's class: a new instance for each fit, shown nothing after its cut-off."""

import copy
import inspect
import random
import traceback
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from lagbook.models.base import Floats, Status
from lagbook.models.plugins.code import PACKAGE, Code
from lagbook.models.plugins.loading import NotLoadedError, load

SEED = 0
LONGEST_REASON = 300


class NotMade(Exception):
    """Why a fit was not made."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason


@dataclass(frozen=True)
class Recipe:
    """How to make a model's instances."""

    code: Code
    params: Mapping[str, Any]
    methods: tuple[str, ...]
    """Those that an instance must have."""
    offered: Mapping[str, Any] = field(default_factory=dict)
    """More arguments, for a constructor that names them and that `params` does not give them."""


class Caller:
    """A loaded class. Whatever goes wrong in it raises NotMade."""

    def __init__(self, recipe: Recipe, before_call: Callable[[], None] = lambda: None) -> None:
        self._recipe, self._before_call = recipe, before_call
        try:
            self._make = load(recipe.code)
            self._arguments = {**self._accepted(), **recipe.params}
            self._check_shape(self._new())
        except NotLoadedError as error:
            raise NotMade(Status.NOT_LOADED, str(error)) from None
        except (Exception, SystemExit) as error:
            raise NotMade(Status.NOT_LOADED, self._describe(error)) from None

    def _accepted(self) -> dict[str, Any]:
        try:
            named = inspect.signature(self._make).parameters
        except ValueError:
            return {}
        unseeded = "random_state" in named and named["random_state"].default is None
        offered = {**self._recipe.offered, **({"random_state": SEED} if unseeded else {})}
        return {name: value for name, value in offered.items() if name in named}

    def _check_shape(self, instance: Any) -> None:
        def has(*methods: str) -> bool:
            return all(callable(getattr(instance, method, None)) for method in methods)

        name = self._recipe.code.name
        if has(*self._recipe.methods):
            return
        if has("fit", "predict"):
            raise NotLoadedError(f"{name} has fit and predict, so the model needs a formula")
        if has("forecast"):
            raise NotLoadedError(f"{name} has a forecast method, so the model takes no formula")
        raise NotLoadedError(
            f"{name} needs a method forecast(history, horizons), or fit(X, y) and predict(X)"
        )

    def _new(self) -> Any:
        return self._make(**copy.deepcopy(self._arguments))

    def new(self) -> Any:
        return self.call(self._new)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Every call starts from the same seed, so none depends on which came before it."""
        self._before_call()
        random.seed(SEED)
        np.random.seed(SEED)
        try:
            return function(*arguments)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise NotMade(Status.RAISED, self._describe(error)) from None

    def numbers(self, count: int, method: Callable[..., Any], *arguments: Any) -> Floats:
        """A call's answer, which must be so many finite numbers."""
        answer = self.call(method, *arguments)
        try:
            values = np.array(answer, dtype=float)
        except Exception:
            values = np.empty(())
        if values.shape not in ((count,), (count, 1)):
            given = f"an array of shape {values.shape}" if values.ndim else type(answer).__name__
            wanted = f"a list of {count} number{'s' * (count != 1)}"
            raise NotMade(Status.WRONG_SHAPE, f"the model gave {given}, and not {wanted}")
        if not np.isfinite(values).all():
            raise NotMade(Status.NO_FORECAST, "the model gave NaN or infinity")
        return values.ravel()

    def _describe(self, error: BaseException) -> str:
        """The exception on one line, with its place in the user's own file."""
        own = {str(path) for path, _ in self._recipe.code.files.values()}
        frames = traceback.walk_tb(error.__traceback__)
        places = [(frame.f_code.co_filename, line) for frame, line in frames]
        text = str(error)
        if isinstance(error, SyntaxError):
            places, text = [*places, (error.filename or "", error.lineno or 0)], error.msg
        text = " ".join(f"{type(error).__name__}: {text}".split()).removesuffix(":")
        where = [f" ({PACKAGE}/{Path(file).name}, line {n})" for file, n in places if file in own]
        return text[:LONGEST_REASON].encode(errors="replace").decode() + "".join(where[-1:])


class Batch(Protocol):
    """Some calls of a class, with the data for them."""

    def run(self, caller: Caller) -> list[Any]:
        """For each fit, its answer or NotMade."""


def run_quietly(batch: Batch, caller: Caller) -> list[Any]:
    """A warning would be repeated for every ticker and origin."""
    with warnings.catch_warnings(action="ignore"):
        return batch.run(caller)


def coefficients_of(instance: Any, terms: list[str]) -> dict[str, tuple[float, float]]:
    """The estimate and the standard error of each coefficient that a fitted instance offers."""
    with suppress(Exception):
        offered = instance.coefficients if hasattr(instance, "coefficients") else instance.coef_
        if hasattr(offered, "items"):
            estimates = {str(name): float(value) for name, value in offered.items()}
        else:
            estimates = dict(zip(terms, map(float, np.ravel(offered)), strict=True))
        if hasattr(instance, "intercept_"):
            estimates = {"intercept": float(np.ravel(instance.intercept_)[0]), **estimates}
        errors = map(float, getattr(instance, "std_errors_", [np.nan] * len(estimates)))
        return dict(zip(estimates, zip(estimates.values(), errors, strict=True), strict=True))
    return {}
