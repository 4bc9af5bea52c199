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
from lagbook.store.following import FOLLOWING_ROWS
from lagbook.store.scripts import run_statements

NEVER = 2_000_000
"""A day after every other."""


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
        about = _key(spec) | {"since": as_date(first.min())}
        return StoredRows(**con.execute(sql.read("ledger/stored_rows"), about).fetchnumpy())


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
    con: Connection,
    specs: Sequence[Spec],
    run_id: int,
    tickers: Sequence[str],
    name: str,
    table: Table,
) -> None:
    """Add fits, coefficients or forecasts. `number` counts the specs, and `series` the tickers."""
    quantities = [spec.model.quantity and spec.model.quantity.name for spec in specs]
    known = {
        "tickers": list(tickers),
        "models": [spec.name for spec in specs],
        "specs": [spec.hash for spec in specs],
        "quantities": quantities,
        "run_id": run_id,
        "since": as_date(table["origin"].min()),
    }
    script = sql.read(f"ledger/add_{name}").format(rows=sql.read("ledger/named_rows"))
    with registered(con, arrays=table):
        run_statements(con, script, **known)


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
