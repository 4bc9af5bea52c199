"""The kinds of model. A new one is a file, and a line in KINDS."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lagbook.errors import InputError, nearest
from lagbook.models.ar import Ar
from lagbook.models.arima import Arima
from lagbook.models.base import Model
from lagbook.models.library.kinds import EtsKind, QuantileKind, RlmKind, ThetaKind
from lagbook.models.plugins.base import UsersClass
from lagbook.models.plugins.code import KIND, Code
from lagbook.models.plugins.estimator import UsersEstimator
from lagbook.models.plugins.forecaster import UsersForecaster
from lagbook.models.regression import Ols, Penalised
from lagbook.models.walks import Drift, Naive
from lagbook.validation import validated
from lagbook.variables import BUILT_IN

KINDS: dict[str, type[Model]] = {
    "naive": Naive,
    "drift": Drift,
    "ols": Ols,
    "ridge": Penalised,
    "lasso": Penalised,
    "ar": Ar,
    "arima": Arima,
    "rlm": RlmKind,
    "quantile": QuantileKind,
    "ets": EtsKind,
    "theta": ThetaKind,
}


def build(settings: Mapping[str, Any], prefix: str = "", folder: Path | None = None) -> Model:
    """The model that the settings describe.

    `prefix` goes before a key's name in an error. `folder` is the workspace, whose models/ may hold
    the class that `kind` names; without one, the current folder is used.
    """
    kind = settings.get("kind")
    if isinstance(kind, str) and kind in KINDS:
        model = validated(KINDS[kind], settings, prefix)
    elif isinstance(kind, str) and KIND.fullmatch(kind):
        model = _users_class(Code.named(kind, (folder or Path()).absolute()), settings, prefix)
    elif isinstance(kind, type):
        model = _users_class(Code.of_class(kind), {**settings, "kind": kind.__name__}, prefix)
    else:
        problem = "is missing" if kind is None else f"cannot be {kind!r}"
        hint = nearest(kind if isinstance(kind, str) else "", KINDS)
        raise InputError(f'{prefix}kind {problem}. {hint} A class of your own is "module:Class".')
    try:
        # With other variables, the check waits until the model is bound to their catalogue.
        if model.regression and {*model.regression.reads} <= {*BUILT_IN}:
            model.check_formula()
    except InputError as error:
        raise InputError(f"{prefix}{error}") from None
    return model


def _users_class(code: Code, settings: Mapping[str, Any], prefix: str) -> Model:
    """The settings tell the shape, so nothing is imported until the model is fitted."""
    shape = UsersEstimator if "formula" in settings else UsersForecaster
    model: UsersClass = validated(shape, settings, prefix)
    return model.with_code(code)
