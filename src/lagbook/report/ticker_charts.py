"""The numbers behind each ticker's charts, packed small enough to mail.

A block holds BLOCK tickers. Each ticker has some channels: its price; then, for each quantity, the
outcome, the yardstick's forecast and its band's two ends, and each model's forecast. A channel has
a slot for every day on which some ticker traded. A slot is a whole number of steps above the
channel's lowest value, plus one; zero is missing.
"""

from datetime import timedelta
from typing import Any

import numpy as np

from lagbook.report.packing import packed, planes
from lagbook.report.scope import Scope
from lagbook.store.connection import arrays, registered

BLOCK = 50
FINE_STEPS, COARSE_STEPS = 8000, 250
MOST_SLOTS = 1_500_000
"""A workspace with more tickers or models gets fewer days."""
LEAST_DAYS, MOST_DAYS = 60, 365
YARDSTICK_CHANNELS = [FINE_STEPS, COARSE_STEPS, COARSE_STEPS, COARSE_STEPS]


def chart_data(scope: Scope, tickers: list[str]) -> tuple[dict[str, Any], list[str]]:
    """What the page needs to know of the blocks, and the blocks."""
    models, steps = scope.rows("chart_models"), [FINE_STEPS]
    for model in models:
        model["channel"] = len(steps)
        steps += YARDSTICK_CHANNELS if model["model"] == "naive" else [COARSE_STEPS]
    days = int(np.clip(MOST_SLOTS // (len(steps) * len(tickers) or 1), LEAST_DAYS, MOST_DAYS))
    first = scope.day - timedelta(days - 1)
    values = np.full((len(tickers), len(steps), days), np.nan, np.float32)

    chart_tickers = {"ticker": np.array(tickers, object), "series": np.arange(len(tickers))}
    chart_models = {key: np.array([model[key] for model in models]) for key in (models or [{}])[0]}
    queries = ["chart_prices", *(["chart_outcomes", "chart_forecasts"] if models else [])]
    relations = {"chart_tickers": chart_tickers} | (
        {"chart_models": chart_models} if models else {}
    )
    with registered(scope.con, **relations):
        for name in queries if tickers else []:
            found = arrays(scope.con, scope.query(name, first=first))
            series, slot, channel = found.pop("series"), found.pop("slot"), found.pop("channel")
            for offset, numbers in enumerate(found.values()):
                values[series, channel + offset, slot] = np.ma.filled(numbers, np.nan)

    traded = np.flatnonzero(~np.isnan(values[:, 0]).all(axis=0))
    values = values[:, :, traded]
    about = {
        "models": models,
        "channels": len(steps),
        "days": [str(first + timedelta(slot)) for slot in traded.tolist()],
        "block": BLOCK,
    }
    return about, [_block(values[at : at + BLOCK], steps) for at in range(0, len(tickers), BLOCK)]


def _block(values: np.ndarray, steps: list[int]) -> str:
    low, high = np.fmin.reduce(values, axis=2), np.fmax.reduce(values, axis=2)
    step = (high - low) / np.array(steps, np.float32)
    levels = np.rint((values - low[..., None]) / np.where(step > 0, step, 1)[..., None]) + 1
    scales = np.stack([low, step], axis=2).astype("<f4")
    slots = planes(np.fmax(levels, 0).astype(np.uint16), 2)
    return packed(scales.tobytes() + slots, is_noise=True)
