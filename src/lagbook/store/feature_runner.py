"""Running feature files on what they may see: some tickers' bars, and the series."""

import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import date

import duckdb

from lagbook import sql
from lagbook.errors import InputError
from lagbook.sql import identifier
from lagbook.store.connection import Connection, column, value
from lagbook.store.feature_files import FeatureFile, blamed_on

TIME_LIMIT_SECONDS = 900
_FLOATS = ("float", "double")
_NUMBERS = (
    *_FLOATS,
    *("boolean", "decimal", "tinyint", "smallint", "integer", "bigint", "hugeint"),
    *("utinyint", "usmallint", "uinteger", "ubigint", "uhugeint"),
)


@dataclass(frozen=True)
class Cut:
    """What was known at an instant. By default it is everything."""

    last_days: Mapping[str, date] = field(default_factory=dict)
    """For each calendar."""
    instant: float | None = None
    """In seconds since 1970."""
    with_market: bool = True


@dataclass(frozen=True)
class Shape:
    keys: tuple[str, ...]
    numbers: tuple[str, ...]
    others: tuple[str, ...]

    @property
    def by_ticker(self) -> bool:
        return "ticker" in self.keys


@contextmanager
def own_session(con: Connection) -> Iterator[Connection]:
    """A connection to the same database, whose temporary views can stand in for the real ones."""
    with closing(con.cursor()) as session:
        session.execute("use lagbook; set session TimeZone = 'UTC'")
        session.execute("set enable_progress_bar = false")
        yield session


def show(con: Connection, tickers: Collection[str], cut: Cut, without_ties: bool = False) -> None:
    """Let `features` and `series` stand for these tickers' rows, as far as the cut.

    `without_ties` moves each bar's numbers by a fixed amount below 1e-7. Where values tie, a
    rank or a comparison turns on rounding or on the order of rows, and so differs between runs.
    """
    make = "create or replace temp table"
    con.execute(f"{make} _shown as select unnest(?::varchar[]) as ticker", [list(tickers)])
    con.execute(
        f"{make} _cut as select unnest(?::varchar[]) as calendar, unnest(?::date[]) as last_day",
        [list(cut.last_days), list(cut.last_days.values())],
    )
    views = {
        name.rpartition("/")[2]: sql.read(f"views/{name}").replace("internal.", "")
        for name in ("internal/summed", "internal/aligned", "features")
    }
    bars = sql.read("feature_files/visible_features").format(
        **views, with_market=cut.with_market, without_ties=without_ties
    )
    known = "true" if cut.instant is None else f"coalesce(epoch(known_at) <= {cut.instant}, true)"
    con.execute(f"create or replace temp view features as {bars}")
    con.execute(f"create or replace temp view series as {sql.read('views/series')} where {known}")


def run_feature(con: Connection, file: FeatureFile, into: str) -> Shape:
    """Its rows as a temporary table, with typed keys, and NULL for a number that is not finite."""
    with blamed_on(file.name):
        with _time_limit(con):
            con.execute(f"create or replace temp table _raw as {file.query}")
        relation = con.table("_raw")
        kinds = dict(zip(relation.columns, (kind.id for kind in relation.types), strict=True))
        folded = {name.lower() for name in kinds}
        if "date" not in folded:
            raise InputError("it must select `ticker` and `date`, or `date` alone, as its key")
        keys = ("ticker", "date") if "ticker" in folded else ("date",)
        rest = {name: kind for name, kind in kinds.items() if name.lower() not in keys}
        typed = ["ticker::varchar as ticker", "date::date as date"][-len(keys) :]
        for name, kind in rest.items():
            quoted = identifier(name)
            typed += [f"if(isfinite({quoted}), {quoted}, null) as " * (kind in _FLOATS) + quoted]
        target = identifier(into)
        try:
            con.execute(
                f"create or replace temp table {target} as from _raw select {', '.join(typed)}"
            )
        except duckdb.ConversionException:
            raise InputError("its `date` column holds something other than dates") from None
        con.execute("drop table _raw")
    numbers = tuple(name for name, kind in rest.items() if kind in _NUMBERS)
    return Shape(keys, numbers, tuple(name for name in rest if name not in numbers))


@contextmanager
def _time_limit(con: Connection) -> Iterator[None]:
    deadline = time.monotonic() + TIME_LIMIT_SECONDS
    timer = threading.Timer(TIME_LIMIT_SECONDS, con.interrupt)
    timer.start()
    try:
        yield
    except duckdb.InterruptException:
        if time.monotonic() < deadline:
            raise KeyboardInterrupt from None
        raise InputError(f"it ran for more than {TIME_LIMIT_SECONDS} seconds") from None
    finally:
        timer.cancel()


def require_sound_keys(con: Connection, table: str, shape: Shape) -> None:
    keys = ", ".join(shape.keys)
    missing = " or ".join(f"{key} is null" for key in shape.keys)
    if value(con, f"select count(*) from {table} where {missing}"):
        raise InputError(f"it has rows without a {' or a '.join(shape.keys)}")
    repeated = f"select {keys} from {table} group by all having count(*) > 1 order by all limit 1"
    for key in con.execute(repeated).fetchall():
        raise InputError(
            f"it has several rows for {' on '.join(map(str, key))}, "
            f"and may have one for each {' and '.join(shape.keys)}"
        )


def differs(con: Connection, table: str, names: Sequence[str], tolerance: float) -> list[str]:
    """For each column, SQL for whether `old` and `new` differ by more than a share of its size.

    The size is a value's own plus the column's usual one in `table`, so that a value near zero is
    not held to more digits than it has.
    """
    tests = []
    for name in map(identifier, names):
        sizes = f"select abs({name}::double) as size from {table} where size > 0 limit 100000"
        usual = value(con, f"select median(size) from ({sizes})") or 0
        old, new = f"old.{name}::double", f"new.{name}::double"
        moved = f"abs({new} - {old}) > {tolerance} * (abs({old}) + {usual!r}) + 1e-15"
        tests.append(f"coalesce({moved}, {old} is distinct from {new})")
    return tests


def first_differences(
    con: Connection, old: str, new: str, shape: Shape, tests: Sequence[str], among: str = "true"
) -> list[dict[str | None, date]]:
    """For each test, the first day on which it holds for each ticker (None if keyed by date)."""
    query = sql.read("feature_files/differences").format(
        ticker="ticker" if shape.by_ticker else "null",
        first_days=", ".join(f"min(date) filter ({test})" for test in tests),
        old=old, new=new, keys=", ".join(shape.keys), among=among,
    )  # fmt: skip
    rows = con.execute(query).fetchall()
    return [{row[0]: row[at] for row in rows if row[at]} for at in range(1, len(tests) + 1)]


def tickers_in(con: Connection, table: str) -> set[str]:
    return set(column(con, f"select distinct ticker from {table}"))


def stamps(con: Connection) -> dict[str, str | None]:
    """For `features` and `series`, a text that changes whenever the relation does."""
    (row,) = con.execute(sql.read("feature_files/stamps")).fetchall()
    return dict(zip(("features", "series"), row, strict=True))
