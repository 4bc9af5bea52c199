"""Leaves one bar per ticker and day in the table. A clean table is only looked at."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

import duckdb

from lagbook.errors import InputError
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


@dataclass(frozen=True)
class Tidied:
    tickers: list[str]
    first: date
    last: date
    rows: int
    left_out: Counter[str]
    has_adjusted: bool  # False if the column of adjusted closes was empty


def tidy(con: duckdb.DuckDBPyConnection, table: str, has_boards: bool) -> Tidied:
    bars, left_out = f"temp.{table}", Counter[str]()
    if has_boards:
        left_out[OTHER_BOARD] = _keep_main_board(con, bars)
    [(rows, priced, closes, adjusted, first, last)] = con.execute(f"""
        SELECT count(*), count(*) FILTER ({_PRICED}), count(close), count(adj_close),
            min(date) FILTER ({_PRICED}), max(date) FILTER ({_PRICED})
        FROM {bars}
    """).fetchall()
    if not priced:
        raise no_prices()
    # A bit per day finds repeats three times as fast as grouping by ticker and day.
    days = con.execute(f"""
        SELECT ticker, bit_count(bitstring_agg(
            (date - DATE '{first}')::INTEGER, 0, {(last - first).days})),
            max(date) - min(date), count(*) FILTER (close < 0)
        FROM {bars} WHERE {_PRICED} GROUP BY ticker
    """).fetchall()
    kept = sum(count for _, count, _, _ in days)
    _check_daily_prices(con, bars, days)
    if kept < priced:
        _collapse(con, table)
        left_out[REPEATED] = priced - kept
    if priced < rows:
        left_out[NO_LATER_BAR] = _move_actions(con, bars)
        left_out[NO_CLOSE] = rows - priced - left_out[NO_LATER_BAR]
        con.execute(f"DELETE FROM {bars} WHERE NOT {_PRICED}")
    for name, other, count in (("close", "adj_close", closes), ("adj_close", "close", adjusted)):
        if count < priced:  # for some ticker the column may be empty, which is as good as absent
            con.execute(f"""
                UPDATE {bars} SET {name} = {other}
                WHERE ticker IN (SELECT ticker FROM {bars} GROUP BY ticker HAVING count({name}) = 0)
            """)
    return Tidied(sorted(name for name, *_ in days), first, last, kept, +left_out, adjusted > 0)


def no_prices() -> InputError:
    return InputError("there are no prices under the header. Save or download the file again.")


def not_daily_prices(cause: str) -> InputError:
    return InputError(
        f"{cause}.\nOnly daily prices are imported. To use these numbers in a formula, "
        "name the file in a [series.NAME] table of lagbook.toml."
    )


def _check_daily_prices(
    con: duckdb.DuckDBPyConnection, bars: str, tickers: list[tuple[str, int, int, int]]
) -> None:
    """`tickers` gives each one's bars, the days that they span, and its negative closes."""
    for ticker, count, _, negative in tickers:
        if negative > 2 and 5 * negative >= count:
            raise not_daily_prices(
                f"{negative:,} of the {count:,} values of {plain(ticker)} are negative, "
                "so they are returns or rates, and not prices"
            )
    sparse = [literal(name) for name, count, span, _ in tickers if span > 5 * (count - 1) >= 10]
    # A rarely traded stock has long gaps too, but uneven ones.
    even = (
        sparse
        and con.execute(f"""
        WITH steps AS (
            SELECT ticker, date - lag(date) OVER (PARTITION BY ticker ORDER BY date) AS days
            FROM (SELECT DISTINCT ticker, date FROM {bars}
                WHERE {_PRICED} AND ticker IN ({", ".join(sparse)}))
        )
        SELECT ticker, median(days), count(days) FROM steps GROUP BY ticker
        HAVING median(days) > 5
            AND mad(days) <= 0.1 * median(days) AND quantile_cont(days, 0.2) > 4
        ORDER BY count(days) DESC, ticker
    """).fetchall()
    )
    if even and (even[0][2] >= 12 or 2 * len(even) > len(tickers)):
        ticker, days, _ = even[0]
        kind = next((name for name, about in _PERIODS.items() if abs(days / about - 1) < 0.2), None)
        if kind:
            raise not_daily_prices(f"the bars of {plain(ticker)} are {kind}")


def _keep_main_board(con: duckdb.DuckDBPyConnection, bars: str) -> int:
    """Drops each series, such as block deals, that shares a day with its ticker's better series."""
    [(dropped,)] = con.execute(f"""
        WITH boards AS (
            SELECT ticker, board, (board = 'EQ', count(*), coalesce(sum(volume), 0)) AS merit
            FROM {bars} GROUP BY ticker, board
        ), beaten AS (
            SELECT DISTINCT ticker, board FROM {bars} JOIN boards USING (ticker, board)
            QUALIFY merit < max(merit) OVER (PARTITION BY ticker, date)
        )
        DELETE FROM {bars} WHERE (ticker, board) IN (SELECT (ticker, board) FROM beaten)
    """).fetchall()
    con.execute(f"ALTER TABLE {bars} DROP COLUMN board")
    return int(dropped)


def _collapse(con: duckdb.DuckDBPyConnection, table: str) -> None:
    """Keeps the fullest of the rows that agree on a day's close. Refuses if they do not."""
    clash = con.execute(f"""
        SELECT ticker, date,
            count(DISTINCT (open, high, low, close, adj_close, volume)) AS versions,
            [min(close), max(close)] AS closes, [min(adj_close), max(adj_close)] AS adjusted
        FROM temp.{table} WHERE {_PRICED} GROUP BY ticker, date
        HAVING versions > 2 OR closes[1] < closes[2] OR adjusted[1] < adjusted[2]
        ORDER BY versions DESC, date, ticker LIMIT 1
    """).fetchall()
    for ticker, day, versions, closes, adjusted in clash:
        if versions > 2:
            raise InputError(
                f"{plain(ticker)} has {versions:,} different bars on {day}: this is intraday data, "
                "or several tickers under one name.\n"
                "Save daily bars, or name the column of tickers, as in --columns ticker=Code."
            )
        raise TwoCloses(ticker, day, *(closes if closes[0] != closes[1] else adjusted))
    con.execute(f"""
        CREATE OR REPLACE TEMP TABLE {table} AS
        SELECT * REPLACE (max(dividend) OVER day AS dividend, max(split) OVER day AS split)
        FROM temp.{table}
        WINDOW day AS (PARTITION BY ticker, date, {_PRICED})
        QUALIFY NOT {_PRICED} OR 1 = row_number() OVER (
            day ORDER BY close IS NULL, adj_close IS NULL, volume DESC NULLS LAST, open, high, low)
    """)


def _move_actions(con: duckdb.DuckDBPyConnection, bars: str) -> int:
    """Moves the actions of rows without a close to the next bar. Counts those that have none."""
    moves = f"""
        WITH actions AS (
            SELECT ticker, date, sum(DISTINCT dividend) AS dividend, max(split) AS split FROM {bars}
            WHERE coalesce(dividend, split) IS NOT NULL GROUP BY ticker, date
        )
        SELECT actions.ticker, next.date, sum(dividend) AS dividend, product(split) AS split,
            count(*) AS actions
        FROM actions ASOF LEFT JOIN (SELECT ticker, date FROM {bars} WHERE {_PRICED}) AS next
            ON actions.ticker = next.ticker AND actions.date <= next.date
        GROUP BY ALL
    """
    if not con.execute(f"""
        FROM {bars} WHERE NOT {_PRICED} AND coalesce(dividend, split) IS NOT NULL LIMIT 1
    """).fetchall():
        return 0
    stranded = con.execute(f"SELECT actions FROM ({moves}) WHERE date IS NULL").fetchall()
    con.execute(f"""
        UPDATE {bars} AS bar SET dividend = moved.dividend, split = moved.split
        FROM ({moves}) AS moved WHERE bar.ticker = moved.ticker AND bar.date = moved.date
    """)
    return sum(count for (count,) in stranded)
