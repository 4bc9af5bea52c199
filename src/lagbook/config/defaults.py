"""The models that run unless the settings say otherwise."""

from typing import Any

DEFAULT_MODELS: dict[str, dict[str, Any]] = {
    "drift": {"kind": "drift"},
    "ar": {"kind": "ar"},
    "ridge_ar": {"kind": "ar", "order": 50, "penalty": "auto"},
    "ols": {"kind": "ols"},
    "arima": {"kind": "arima"},
    "beta": {"kind": "ols", "formula": "ret ~ market"},
}
