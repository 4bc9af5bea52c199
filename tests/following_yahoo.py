"""A workspace that follows tickers at Yahoo, and their bars as Yahoo shows them."""

import json

import numpy as np

from tests.book import PRICES, QUICK, walk

EVENING = "2024-06-28 18:30"


def follow(book, *tickers, more=""):
    return book.settings(f"tickers = {json.dumps(tickers)}\nstart = 2010-01-01\n{more}{QUICK}")


def as_yahoo_shows(bars, day):
    """As-traded bars up to a day, restated for the splits and dividends known by then."""
    shown = bars[bars.date <= day].copy()
    for at in shown.index[shown.split.notna()]:
        shown.loc[: at - 1, [*PRICES, "dividend"]] /= shown.split[at]
        shown.loc[: at - 1, "volume"] *= shown.split[at]
    for at in shown.index[shown.dividend.notna()]:
        shown.loc[: at - 1, "adj_close"] *= 1 - shown.dividend[at] / shown.close[at - 1]
    shown[PRICES] = shown[PRICES].astype("float32").astype(float)
    return shown


def traded(ticker, days=150, dividends=(), splits=()):
    bars = walk(ticker, days).assign(dividend=np.nan, split=np.nan)
    bars.loc[list(dividends), "dividend"] = 0.4
    for at in splits:
        bars.loc[at, "split"] = 4
        bars.loc[at:, PRICES] /= 4
    return bars
