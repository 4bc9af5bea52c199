"""The models that run unless the settings say otherwise."""

from typing import Any

ModelSettings = dict[str, dict[str, Any]]

DEFAULT_MODELS: ModelSettings = {
    "drift": {"kind": "drift"},
    "ar": {"kind": "ar"},
    "ridge_ar": {"kind": "ar", "order": 50, "penalty": "auto"},
    "ols": {"kind": "ols"},
    "arima": {"kind": "arima"},
    "beta": {"kind": "ols", "formula": "ret ~ market"},
}


def model_tables(own: ModelSettings, with_defaults: bool | None) -> ModelSettings:
    """The tables of the models to run. One of the user's takes the place of a default of its name.

    Unless `default_models` says otherwise, the defaults run only when the user has no models.
    """
    defaults = DEFAULT_MODELS if (not own if with_defaults is None else with_defaults) else {}
    return {"naive": {"kind": "naive"}} | defaults | own
