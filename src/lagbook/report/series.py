"""The numbers behind each ticker's charts, packed small enough to mail.

A block holds BLOCK tickers. Each ticker has some channels (price, outcome, band ends, then each
model's forecast), and each channel a slot for every calendar day up to the ticker's last bar
or the report's day.
A slot is a whole number of steps above the channel's lowest value, plus one; zero is missing.
"""

import base64
import zlib
from datetime import date
from typing import Any

import numpy as np

from lagbook.store.connection import Connection, column
from lagbook.store.design import SERIES

BLOCK = 50
FINE_STEPS, COARSE_STEPS = 8000, 250


def packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 3)).decode()


def chart_data(con: Connection, horizon: int, day: date) -> tuple[dict[str, Any], list[str]]:
    """What the page needs to know of the blocks, and the blocks."""
    ends = con.execute(
        "select ticker, least(last_date, ?) - date '1970-01-01', currency from main.tickers "
        "where last_date is not null and state <> 'unused' order by ticker",
        [day],
    ).fetchall()
    tickers, last = [row[0] for row in ends], np.array([row[1] for row in ends], np.int64)
    models = column(
        con,
        "select distinct model from main.scoreboard "
        "where model <> 'naive' and horizon = ? order by 1",
        horizon,
    )
    days = 365 if len(tickers) <= 1000 else 150
    values = np.full((len(tickers), 4 + len(models), days), np.nan, np.float32)

    def fill(relation: str, dated: str, channels: str, **parameters: object) -> None:
        found = con.execute(
            f"""
            select series, {dated} - least(last_date, $day) + {days - 1} as slot, {channels}
            from {relation} join {SERIES} using (ticker) join internal.tickers using (ticker)
            where slot between 0 and {days - 1} and {dated} > date '1970-01-01' + $since::integer
            """,
            {
                "tickers": tickers,
                "day": day,
                "since": int(last.min(initial=10**6)) - days,
                **parameters,
            },
        ).fetchnumpy()
        series, slot, channel = found.pop("series"), found.pop("slot"), found.pop("channel")
        for offset, numbers in enumerate(found.values()):
            values[series, channel + offset, slot] = np.ma.filled(numbers, np.nan)

    current = "semi join (from main.models where is_current) using (model, spec)"
    current += f" where horizon = {horizon}"
    fill("internal.daily", "date", "0 as channel, adj_close")
    fill(
        f"(from main.scores {current} and model = 'naive')",
        "target",
        "1 as channel, actual, lo95, hi95",
    )
    fill(
        f"(from internal.forecasts {current}) join "
        "(select unnest($models::varchar[]) as model, unnest(range(len($models))) "
        "as number) using (model)",
        "target",
        "4 + number as channel, value",
        models=models,
    )

    low, high = np.fmin.reduce(values, axis=2), np.fmax.reduce(values, axis=2)
    step = (high - low) / np.where(np.arange(values.shape[1]) < 2, FINE_STEPS, COARSE_STEPS)
    levels = np.nan_to_num(
        np.rint((values - low[..., None]) / np.where(step > 0, step, 1)[..., None]) + 1
    ).astype(np.uint16)
    scales = np.stack([low, step], axis=2).astype("<f4")
    parts = (scales, (levels & 255).astype(np.uint8), (levels >> 8).astype(np.uint8))
    blocks = [
        packed(b"".join(part[at : at + BLOCK].tobytes() for part in parts))
        for at in range(0, len(tickers), BLOCK)
    ]
    about = {"tickers": tickers, "last": last.tolist(), "currency": [row[2] for row in ends]}
    return about | {
        "models": models,
        "days": days,
        "block": BLOCK,
        "horizon": horizon,
        "fans": _fans(con, tickers),
    }, blocks


def _fans(con: Connection, tickers: list[str]) -> list[list[list[float]]]:
    """Per ticker: the origin and its close, then each target day and its ends over that close."""
    fans: dict[str, list[list[float]]] = {}
    for ticker, origin, close, target, *ends in con.execute(
        "select ticker, origin - date '1970-01-01', origin_close, target - date '1970-01-01', "
        "lo95, lo80, hi80, hi95 "
        "from main.outlook where model = 'naive' and lo95 is not null order by horizon"
    ).fetchall():
        fans.setdefault(ticker, [[origin, close]]).append(
            [target, *(round(end / close, 5) for end in ends)]
        )
    return [fans.get(ticker, []) for ticker in tickers]
