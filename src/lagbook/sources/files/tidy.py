"""Leaves one bar per ticker and day in the table. A clean table is only looked at."""

from collections import Counter
from datetime import date

import duckdb

from lagbook import sql
from lagbook.errors import InputError
from lagbook.sources.files.load import BARS, Tally, tallies
from lagbook.sources.files.quoting import plain
from lagbook.sql import literal

NO_CLOSE = "no close"
REPEATED = "repeated day"
OTHER_BOARD = "another series of the same ticker"
NO_LATER_BAR = "dividend or split after the last bar"

_PERIODS = {"weekly": 7, "fortnightly": 14, "monthly": 30, "quarterly": 91, "yearly": 365}
_PRICED = "coalesce(close, adj_close) IS NOT NULL"


class TwoCloses(Exception):
    """A ticker has two different closes on one day."""

    def __init__(self, ticker: str, day: date, low: float, high: float) -> None:
        super().__init__(f"{plain(ticker)} has two different closes on {day}, {low} and {high}")
        self.ticker, self.day = ticker, day


def tidy(
    con: duckdb.DuckDBPyConnection, found: list[Tally], left_out: Counter[str], has_boards: bool
) -> list[Tally]:
    """Gives the tallies of the tickers that have bars, and adds to `left_out`."""
    if has_boards:
        [(left_out[OTHER_BOARD],)] = con.execute(sql.read("files/keep_main_board")).fetchall()
        con.execute(f"ALTER TABLE {BARS} DROP COLUMN board")
        found = tallies(con)
    unpriced = sum(tally.rows - tally.priced for tally in found)
    if not (found := [tally for tally in found if tally.priced]):
        raise no_prices()
    _check_daily_prices(con, found)
    if repeats := sum(tally.priced - tally.days for tally in found):
        _collapse(con)
        left_out[REPEATED] = repeats
    if unpriced:
        left_out[NO_LATER_BAR] = _move_actions(con)
        left_out[NO_CLOSE] = unpriced - left_out[NO_LATER_BAR]
        con.execute(f"DELETE FROM {BARS} WHERE NOT {_PRICED}")
    # For some ticker either column of closes may be empty, which is as good as absent.
    if lacking := [literal(t.ticker) for t in found if not (t.closes and t.adjusted)]:
        con.execute(f"""
            UPDATE {BARS}
            SET close = coalesce(close, adj_close), adj_close = coalesce(adj_close, close)
            WHERE ticker IN ({", ".join(lacking)})
        """)
    return found


def no_prices() -> InputError:
    return InputError("there are no prices under the header. Save or download the file again.")


def not_daily_prices(cause: str) -> InputError:
    return InputError(
        f"{cause}.\nOnly daily prices are imported. To use these numbers in a formula, "
        "name the file in a [series.NAME] table of lagbook.toml."
    )


def _check_daily_prices(con: duckdb.DuckDBPyConnection, tickers: list[Tally]) -> None:
    for one in tickers:
        if one.negative > 2 and 5 * one.negative >= one.days:
            raise not_daily_prices(
                f"{one.negative:,} of the {one.days:,} values of {plain(one.ticker)} are negative, "
                "so they are returns or rates, and not prices"
            )
    if all((one.last - one.first).days <= 5 * (one.days - 1) for one in tickers):
        return
    even = con.execute(sql.read("files/even_steps")).fetchall()
    for ticker, days, steps in even:
        for kind, usual in _PERIODS.items():
            if abs(days / usual - 1) < 0.2 and (steps >= 12 or 2 * len(even) > len(tickers)):
                raise not_daily_prices(f"the bars of {plain(ticker)} are {kind}")


def _collapse(con: duckdb.DuckDBPyConnection) -> None:
    """Keeps the fullest of the rows that agree on a day's close. Refuses if they do not."""
    clash = con.execute(sql.read("files/worst_clash")).fetchall()
    for ticker, day, versions, closes, adjusted in clash:
        if versions > 2:
            raise InputError(
                f"{plain(ticker)} has {versions:,} different bars on {day}: this is intraday data, "
                "or several tickers under one name.\n"
                "Save daily bars, or name the column of tickers, as in --columns ticker=Code."
            )
        raise TwoCloses(ticker, day, *(closes if closes[0] != closes[1] else adjusted))
    con.execute(sql.read("files/collapse"))


def _move_actions(con: duckdb.DuckDBPyConnection) -> int:
    """Moves the actions of rows without a close to the next bar. Counts those that have none."""
    loose = f"FROM {BARS} WHERE NOT {_PRICED} AND coalesce(dividend, split) IS NOT NULL LIMIT 1"
    if not con.execute(loose).fetchall():
        return 0
    moves = sql.read("files/actions_by_bar")
    stranded = con.execute(f"SELECT actions FROM ({moves}) WHERE date IS NULL").fetchall()
    con.execute(f"""
        UPDATE {BARS} AS bar SET dividend = moved.dividend, split = moved.split
        FROM ({moves}) AS moved WHERE bar.ticker = moved.ticker AND bar.date = moved.date
    """)
    return sum(count for (count,) in stranded)
