"""The settings of the kinds over statsmodels, which only the model's own process imports."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from lagbook.models.base import Model
from lagbook.models.plugins.calls import Recipe
from lagbook.models.plugins.code import Code
from lagbook.models.plugins.estimator import Estimating
from lagbook.models.plugins.forecaster import Forecaster


def _recipe(model: Model, shared: Iterable[str], methods: tuple[str, ...], **more: bool) -> Recipe:
    """The kind `rlm` is the class `Rlm` in rlm.py, given its settings but for the shared ones."""
    code = Code(f"{__package__}.{model.kind}", model.kind.title())
    return Recipe(code, model.model_dump(exclude=set(shared)) | more, methods)


class _OnFormula(Estimating):
    def recipe(self) -> Recipe:
        return _recipe(
            self,
            Estimating.model_fields,
            ("fit", "predict"),
            fit_intercept=self.regression.intercept,
        )


class _OnSeries(Forecaster):
    season: int | None = Field(default=None, ge=2, le=65)
    """Rows per cycle, such as 5 for a week."""

    def recipe(self) -> Recipe:
        return _recipe(self, Forecaster.model_fields, ("forecast",))


class RlmKind(_OnFormula):
    kind: Literal["rlm"] = "rlm"
    norm: Literal["huber", "tukey"] = "huber"


class QuantileKind(_OnFormula):
    kind: Literal["quantile"] = "quantile"
    quantile: float = Field(default=0.5, gt=0, lt=1)


class EtsKind(_OnSeries):
    kind: Literal["ets"] = "ets"
    trend: Literal["none", "linear", "damped"] = "damped"


class ThetaKind(_OnSeries):
    kind: Literal["theta"] = "theta"
