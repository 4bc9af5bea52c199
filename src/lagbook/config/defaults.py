"""The models that run unless the settings say otherwise."""

from typing import Any

ModelSettings = dict[str, dict[str, Any]]

VOLATILITY = """
log(volatility) ~ lag(log(ema(volatility, 3)))
  + lag(ema(log(volatility), 10))
  + lag(ema(log(volatility), 60))
  + lag(coalesce(ema(log(hl_range), 2), 0))
  + lag(coalesce(ema(log(hl_range), 20), 0))
  + lag(coalesce(ema(market, 5), 0))
  + lag(coalesce(ema(abs(market), 3), 0))
  + lag(coalesce(rel_volume, 0))
  + coalesce(lag(rel_volume, 251), lag(rel_volume, 5), 0)
  + lag(month_end) + half_day
"""
VOLUME = """
log(volume) ~ lag(ema(log(volume), 1))
  + lag(ema(log(volume), 5))
  + lag(ema(log(volume), 60))
  + lag(ema(ret, 5))
  + coalesce(lag(rel_volume, 251), lag(rel_volume, 5), 0)
  + half_day + lag(half_day)
  + quarterly_expiry + lag(quarterly_expiry)
  + month_end
"""

DEFAULT_MODELS: ModelSettings = {
    "drift": {"kind": "drift"},
    "ar": {"kind": "ar"},
    "ridge_ar": {"kind": "ar", "order": 50, "penalty": "auto"},
    "ols": {"kind": "ols"},
    "arima": {"kind": "arima"},
    "beta": {"kind": "ols", "formula": "ret ~ market"},
    "volatility": {"kind": "ridge", "formula": VOLATILITY},
    "volume": {"kind": "ridge", "formula": VOLUME},
}


def model_tables(own: ModelSettings, with_defaults: bool | None) -> ModelSettings:
    """The tables of the models to run. One of the user's takes the place of a default of its name.

    Unless `default_models` says otherwise, the defaults run only when the user has no models.
    """
    defaults = DEFAULT_MODELS if (not own if with_defaults is None else with_defaults) else {}
    return {"naive": {"kind": "naive"}} | defaults | own
