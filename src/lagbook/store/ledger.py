"""Reading what the ledger holds for a spec, and writing to it. Days are counted from 1970."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np

from lagbook import sql
from lagbook.config import Spec
from lagbook.models.base import Bools, Ints
from lagbook.models.tables import Table
from lagbook.store.connection import Connection, registered, value
from lagbook.store.design import SERIES
from lagbook.store.following import FOLLOWING_ROWS
from lagbook.store.scripts import run_script

NEVER = 2_000_000
"""A day after every other."""
_RECENT_DAYS = 45


class Progress(NamedTuple):
    """How far a spec has got with each ticker. A day that does not apply is out of all reach."""

    newest_fit: Ints
    done_from: Ints
    done_to: Ints
    stale_from: Ints


class StoredRows(NamedTuple):
    """Fits, whose horizon is 0, and forecasts."""

    series: Ints
    day: Ints
    horizon: Ints
    is_live: Bools
    is_made: Bools


class Hold(NamedTuple):
    first_day: int
    reason: str


def as_date(day: int) -> date:
    return date(1970, 1, 1) + timedelta(int(day))


def holds(con: Connection, as_of: date | None) -> dict[str, Hold]:
    found = con.execute(sql.read("ledger/holds"), {"as_of": as_of or date.max}).fetchall()
    return {ticker: Hold(day, reason) for ticker, day, reason in found}


def live_origins(con: Connection, now: datetime) -> dict[str, date]:
    """For each ticker that has one, the origin from which a forecast made now is live."""
    return dict(con.execute(sql.read("ledger/live_origins"), {"now": now.timestamp()}).fetchall())


def progress(
    con: Connection, specs: Sequence[Spec], tickers: Sequence[str], horizons: Ints
) -> list[Progress]:
    """One for each spec."""
    about = {"tickers": list(tickers), "horizons": str(horizons.tolist()), "never": NEVER}
    about |= {"models": [spec.name for spec in specs], "specs": [spec.hash for spec in specs]}
    found = con.execute(sql.read("ledger/progress"), about).fetchnumpy()
    columns = (found[name].reshape(len(specs), len(tickers)) for name in Progress._fields)
    return [Progress(*own) for own in zip(*columns, strict=True)]


def stored_rows(con: Connection, spec: Spec, tickers: Sequence[str], first: Ints) -> StoredRows:
    """A spec's rows, from each ticker's own first day on."""
    asked = {
        "ticker": np.array(tickers, object),
        "series": np.arange(len(first)),
        "first_day": first,
    }
    with registered(con, asked=asked):
        found = con.execute(
            sql.read("ledger/stored_rows"), _key(spec) | {"since": as_date(first.min())}
        )
        return StoredRows(**found.fetchnumpy())


def drop_stale(con: Connection, spec: Spec, tickers: Sequence[str], since: int) -> int:
    """Delete these tickers' stale rows, live forecasts apart. Gives the number of forecasts."""
    with registered(con, redone={"ticker": np.array(tickers, object)}):
        dropped = {
            table: con.execute(
                sql.read("ledger/drop_stale").format(table=table, may_go=FOLLOWING_ROWS[table]),
                _key(spec) | {"since": as_date(since)},
            ).fetchall()[0][0]
            for table in ("forecasts", "fits", "coefficients")
        }
    return int(dropped["forecasts"])


def append(
    con: Connection, spec: Spec, run_id: int, tickers: Sequence[str], name: str, table: Table
) -> None:
    """Add fits, coefficients or forecasts, which are keyed by `series` and `origin`."""
    if not len(table["series"]):
        return
    # With a backtest's newest weeks together at the end, a night's queries skip all the rest.
    order = np.argsort(table["origin"] > table["origin"].max() - _RECENT_DAYS, kind="stable")
    table = {column: values[order] for column, values in table.items()}
    dates = [day for day in ("origin", "target") if day in table]
    columns = [
        f"arrays.* exclude (series) replace ({', '.join(map(_dated, dates))})",
        "ticker, $model as model, $spec as spec",
    ]
    constants = _key(spec) | {"tickers": list(tickers)}
    if name != "coefficients":
        columns.append(f"{run_id:d} as run_id")
    if name == "forecasts" and spec.model.quantity:
        columns[0] = columns[0].replace("(series)", "(series, is_live)")
        columns.append("if(is_live, 'live', 'backtest') as mode, $quantity as quantity")
        constants["quantity"] = spec.model.quantity.name
    rows = f"select {', '.join(columns)} from arrays join {SERIES} using (series)"
    with registered(con, arrays=table):
        if name == "fits":
            con.execute(f"create temp table new_fits as {rows}", constants)
            run_script(con, "ledger/add_fits", since=as_date(table["origin"].min()))
        else:
            con.execute(f"insert into internal.{name} by name {rows}", constants)


def advance(con: Connection, horizons: Ints, reached: Sequence[tuple[Spec, Table]]) -> None:
    """Record how far each spec has got with some tickers, none of whose rows is now stale.

    Its table has ticker, and as floats that are NaN for none: newest_fit, newest_forecast,
    done_from, done_to, and changed_from, the first origin whose forecasts came or went.
    """
    tables = []
    for spec, own in reached:
        constants, count = _key(spec) | {"horizons": str(horizons.tolist())}, len(own["ticker"])
        tables.append(own | {name: np.full(count, x, object) for name, x in constants.items()})
    table = {name: np.concatenate([own[name] for own in tables]) for name in tables[0]}
    with registered(con, reached=table):
        con.execute(sql.read("ledger/advance"))


def has_forecasts(con: Connection) -> bool:
    return bool(value(con, "select count(*) from internal.progress"))


def _key(spec: Spec) -> dict[str, object]:
    return {"model": spec.name, "spec": spec.hash}


def _dated(column: str) -> str:
    return f"date '1970-01-01' + {column}::integer as {column}"
