"""One portfolio on its own trading days, and the rows that its risk is stored as."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lagbook.models.bands import History
from lagbook.models.base import Bools, Floats, Ints
from lagbook.models.risk import MEASURES, Book, Risk
from lagbook.sources.calendars import NEXT_OPEN
from lagbook.steps.holdings import Holding, rates_of, tickers_of
from lagbook.store import portfolios as stored
from lagbook.store.connection import Connection
from lagbook.store.portfolios import Columns, Listing

DAY = 86_400
_IN_TROUBLE = ("stale", "held", "not fetched")


@dataclass(frozen=True)
class Valuation:
    """An origin is a place among the book's days, which are the first of `day`."""

    holdings: list[Holding]
    book: Book
    betas: Floats
    """(rows of the book's history,)"""
    day: Ints
    """The trading days of the portfolio's calendar, on beyond the newest bar."""
    closes_at: Ints
    origins: Ints
    """Those on which every ticker has a price, and one of `timekeepers` has a new one."""
    timekeepers: list[str]
    """The holdings that are on the portfolio's calendar."""
    in_trouble: Bools
    """(tickers,) whose prices are late or in doubt."""

    def risk_rows(self, origins: Ints, horizons: Ints, measures: Floats) -> Columns:
        """One row for each origin and the horizon beside it. `measures` is (rows, MEASURES)."""
        worth = self.book.worth[origins]
        gross = np.abs(worth).sum(axis=1)
        betas = self.book.on_days(self.betas)[origins, : len(self.holdings)]
        return dict(zip(MEASURES, measures.T.copy(), strict=True)) | {
            "origin": _dates(self.day[origins]),
            "horizon": horizons,
            "target": _dates(self.day[origins + horizons]),
            "origin_closes_at": self.closes_at[origins],
            "target_closes_at": self.closes_at[origins + horizons],
            "value": worth.sum(axis=1),
            "gross": gross,
            "beta": (worth * betas).sum(axis=1) / gross,
        }

    def holding_rows(self, origins: Ints) -> Columns:
        """At each origin, a row for each holding's price and one for each rate that converts it."""
        count, powers = len(self.holdings), self.book.powers
        foreign, rate = powers.nonzero()
        place, series = (
            np.append(np.arange(count), foreign),
            np.append(np.arange(count), count + rate),
        )
        rows = self.book.rows[origins][:, series].ravel()
        same_every_day = {
            "place": place,
            "ticker": np.array(tickers_of(self.holdings), object)[series],
            "power": np.append(np.ones(count), powers[foreign, rate]),
            "shares": np.append(
                [each.shares for each in self.holdings], np.full(len(rate), np.nan)
            ),
        }
        return {name: np.tile(values, len(origins)) for name, values in same_every_day.items()} | {
            "origin": _dates(self.day[origins].repeat(len(place))),
            "worth": self.book.worth[origins][:, place].ravel(),
            "price_date": _dates(self.book.history.day[rows]),
            "price": self.book.price[rows],
        }

    def contributions(self, risk: Risk) -> Columns:
        """At the newest origin, which is the last of `risk`."""
        newest, count, book = self.origins[-1], len(self.holdings), self.book
        worth, rows = book.worth[newest], book.rows[newest, :count]
        own, rates = np.split(book.returns[newest], [count])
        return {
            "price": book.price[rows],
            "price_date": _dates(book.history.day[rows]),
            "value": worth,
            "weight": worth / np.abs(worth).sum(),
            "risk_share": risk.shares[-1],
            "pnl": np.where(
                self._unknown_moves(newest), np.nan, -worth * np.expm1(-own - book.powers @ rates)
            ),
        }

    def _unknown_moves(self, origin: int) -> Bools:
        """(holdings,) whose own or whose rate's move that day has not come, or is not believed."""
        now, before = self.book.rows[origin], self.book.rows[max(origin - 1, 0)]
        unknown = np.where(now == before, self.in_trouble, np.isnan(self.book.history.ret[now]))
        own, rates = np.split(unknown, [len(self.holdings)])
        return own | (self.book.powers[:, rates] != 0).any(axis=1)


def _dates(days: Ints) -> np.ndarray:
    return (days * DAY).astype("datetime64[s]")


def value_holdings(
    con: Connection, holdings: list[Holding], listings: Mapping[str, Listing]
) -> Valuation:
    """Every holding and rate must be among the listings."""
    tickers, rates = tickers_of(holdings), rates_of(holdings)
    calendar, days = _calendar(con, [listings[each.ticker] for each in holdings])
    bars = stored.bars(con, tickers)
    closes_at, *measures, price, betas = (bars.columns[name] for name in stored.BAR_FIELDS)
    history = History(bars.offsets, bars.day, closes_at.astype(np.int64), *measures)

    keeps_time = np.array([listings[each.ticker].calendar == calendar for each in holdings])
    counted = np.append(keeps_time, np.zeros(len(rates), bool)).repeat(np.diff(bars.offsets))
    traded = np.flatnonzero(np.isin(days["day"], bars.day[counted & (price > 0)]))
    powers = np.zeros((len(holdings), len(rates)))
    for place, each in enumerate(holdings):
        for rate in each.rates:
            powers[place, rates.index(rate.ticker)] = rate.power
    book = Book(
        history,
        price,
        np.array([each.shares * each.unit for each in holdings]),
        powers,
        days["closes_at"][: traded.max(initial=0) + 1],
        close_together=bool(keeps_time.all()) and not rates,
    )
    origins = traded[(book.rows[traded] >= 0).all(axis=1)]
    timekeepers = [each.ticker for each, keeps in zip(holdings, keeps_time, strict=True) if keeps]
    in_trouble = np.array([listings[ticker].state in _IN_TROUBLE for ticker in tickers])
    return Valuation(
        holdings, book, betas, days["day"], days["closes_at"], origins, timekeepers, in_trouble
    )


def _calendar(con: Connection, listings: list[Listing]) -> tuple[str, Columns]:
    """The calendar of the exchange that closes last, so that the others' same day is known by then.

    Markets that never close, whose day ends at midnight, count only when there is no other.
    """
    trading = [each for each in listings if each.state != "retired"] or listings
    days = {name: stored.trading_days(con, name) for name in {each.calendar for each in trading}}

    def lateness(name: str) -> tuple[bool, float, str]:
        closing_time = np.median(days[name]["closes_at"] - DAY * days[name]["day"])
        return "24:00" not in name and NEXT_OPEN not in name, float(closing_time), name

    latest = max(days, key=lateness)
    return latest, days[latest]
