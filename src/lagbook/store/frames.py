"""The SQL that defines the features, run on arrays. NaN stands for NULL, in and out."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

import numpy as np

from lagbook import sql
from lagbook.models.base import Floats, Ints
from lagbook.store.connection import Connection, arrays, connect
from lagbook.store.market import Sums

Arrays = Mapping[str, Any]
_PAIR = ("adj_close", "previous_adj_close", "follows_on")
READS = {
    "ret": _PAIR,
    "intraday": ("open", "close"),
    "hl_range": ("high", "low"),
    "rel_volume": ("volume", "usual_volume"),
    "volatility": (*_PAIR, "open", "high", "low", "close"),
}
"""The columns of a bar that each feature needs."""


@cache
def _database() -> Connection:
    """It is in memory and stays empty. One thread keeps rows in order, as for the fit itself."""
    con = connect()
    con.execute("set threads = 1")
    return con


def _run(query: str, **relations: Arrays) -> dict[str, Any]:
    with _database().cursor() as con:
        for name, columns in relations.items():
            con.register(name, dict(columns))
        return arrays(con, query)


def _columns(
    file: str, relation: str, given: Arrays, every: Collection[str], wanted: Collection[str]
) -> dict[str, Any]:
    """Some columns of a query that reads `relation`. The rest of `every` is NULL there."""
    absent = "".join(f", null::double as {name}" for name in sorted(every) if name not in given)
    shown = ", ".join(f"coalesce({name}, 'nan'::double) as {name}" for name in wanted)
    defined = sql.read(file).replace(f"internal.{relation}", relation)
    query = f"with {relation} as (select *{absent} from given) select {shown} from ({defined})"
    return _run(query, given=given)


def features(bars: Arrays, names: Collection[str]) -> dict[str, Floats]:
    """Features of bars, from the columns that `READS` lists for them."""
    every = {column for columns in READS.values() for column in columns}
    return _columns("views/internal/daily", "checked_bars", bars, every, names)


def aligned(name: str, **columns: Any) -> Floats:
    """`overnight` from `ret` and `intraday`, or `market` from `ret` and the market's sums."""
    every = ("ret", "intraday", "total", "n", "left_out")
    return _columns("views/internal/aligned", "summed", columns, every, [name])[name]


def market_sums(day: Ints, ret: Floats) -> Sums:
    """The sums of the market's bars on one calendar."""
    query = "with market_bars as (select *, 0 as calendar from given) "
    query += f"select date, total, n, bars from ({sql.read('market/sums')}) order by date"
    found = _run(query, given={"date": day, "ret": ret})
    return Sums(*(values.astype(np.int64) for values in found.values()))


def closes_that_are_opens(owners: Ints, day: Ints, prices: Arrays) -> Ints:
    """The owners whose closes are their days' opening prices, as Yahoo's currencies' are."""
    query = "with without_volume as (select *, date '1970-01-01' + day::integer as date from given)"
    query += f" from ({sql.read('calendars/closes_that_are_opens')})"
    return np.asarray(_run(query, given={"ticker": owners, "day": day, **prices})["ticker"])
