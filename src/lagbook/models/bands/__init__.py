"""Bands around any point forecast."""

from dataclasses import dataclass

import numpy as np

from lagbook.models.base import Floats, Ints


@dataclass(frozen=True)
class History:
    """The whole workspace: tickers end to end, oldest row first. Missing values are NaN."""

    offsets: Ints
    day: Ints
    closed_at: Ints
    ret: Floats
    intraday: Floats
    hl_range: Floats
    rel_volume: Floats


@dataclass(frozen=True)
class Bands:
    """Bands at many origins."""

    offsets: Floats
    """(origins, horizons, 4) lo80, hi80, lo95 and hi95, as log returns to add to a forecast."""
    stress: Floats
    """(origins,) the one-day scale over the ticker's long-run scale."""


def bands(history: History, rows: Ints, horizons: Ints) -> Bands:
    """Bands for each of the ascending rows, from what was known at that row's close."""
    from lagbook.kernels.bands import smooth

    size = np.abs(history.ret)
    recent, usual = np.empty_like(size), np.empty_like(size)
    smooth(history.offsets, size, 25.0, recent)
    smooth(history.offsets, size, 1000.0, usual)
    typical = np.where(usual[rows] > 0, usual[rows], np.nan)
    scale = 0.75 * recent[rows] + 0.25 * typical
    ends = np.sqrt(horizons)[:, None] * np.array([-1.58, 1.62, -2.9, 2.75])
    return Bands(scale[:, None, None] * ends, scale / typical)
