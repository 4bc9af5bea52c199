"""Forecasts so far beyond anything in their window that the fit behind them has failed."""

from math import log

import numpy as np

from lagbook.models.base import Fits, Floats, Ints, Model, Origins, Panel, Status

PLAUSIBLE_RETURN = log(2)
"""A forecast that less than doubles or halves the price is never refused."""
RANGES = 3
"""Another quantity's forecast may lie this many times its range outside that range."""
LEAST_ROWS = 250
"""The range is that of the model's window, or of this many rows if those are more."""
_RECENT_ROWS = 20


def refuse_absurd(fits: Fits, model: Model, panel: Panel, origins: Origins, horizons: Ints) -> None:
    """Mark the fits with such a forecast as explosive."""
    starts = panel.offsets[panel.owners(origins.rows)]
    target = panel.target if model.needs_bands else None
    if target is None:
        suspect = np.abs(fits.forecast) > PLAUSIBLE_RETURN
    else:  # a forecast that is plausible beside the newest rows is so beside the whole window
        recent = target[np.maximum(origins.rows - np.arange(_RECENT_ROWS)[:, None], starts)]
        low, high = np.fmin.reduce(recent)[:, None], np.fmax.reduce(recent)[:, None]
        suspect = ~(_beyond(fits.forecast, low, high) <= RANGES * (high - low))

    for place in np.flatnonzero(suspect.any(axis=1) & (fits.status == Status.OK)).tolist():
        seen = (panel.ret if target is None else target)[starts[place] : origins.rows[place] + 1]
        seen = seen[np.isfinite(seen)][-max(model.window, LEAST_ROWS) :]
        if not len(seen):
            continue
        forecast, stretch = fits.forecast[place], np.maximum(horizons / len(seen), 1)
        if target is None:
            reach = max(np.ptp(np.append(0, seen.cumsum())), PLAUSIBLE_RETURN)
            absurd, what = np.abs(forecast) > reach * stretch, "a log return of "
        else:
            reach = RANGES * np.ptp(seen) + 1e-9 * np.abs(seen).max()
            absurd, what = _beyond(forecast, seen.min(), seen.max()) > reach * stretch, ""
        if absurd.any():
            fits.status[place] = Status.EXPLOSIVE
            fits.reasons[place] = (
                f"the fit is explosive: it forecasts {what}{forecast[absurd][0]:+.3g} at horizon "
                f"{horizons[absurd][0]}, far beyond anything in its window"
            )


def _beyond(values: Floats, low: Floats, high: Floats) -> Floats:
    return np.maximum(low - values, values - high)
