"""Reading what the ledger holds, and appending to it."""

from collections.abc import Sequence
from datetime import date, datetime

import numpy as np

from lagbook.config import Spec
from lagbook.models.bands import Bands
from lagbook.models.base import Bools, Ints, Panel
from lagbook.models.tables import Table, Tables, stacked
from lagbook.store.connection import Connection, registered, value
from lagbook.store.design import SERIES
from lagbook.store.runs import Run


def holds(con: Connection, as_of: date | None) -> dict[str, str]:
    """The reason for each ticker that is held on that date."""
    query = "select ticker, detail from internal.findings where action = 'held' and last_date <= ?"
    return dict(con.execute(query, [as_of or date.max]).fetchall())


def existing(
    con: Connection,
    specs: Sequence[Spec],
    tickers: list[str],
    owners: Ints,
    days: Ints,
    horizons: Ints,
) -> tuple[Bools, Bools]:
    """Which origins have forecasts (specs, origins, horizons), and a good fit (specs, origins)."""
    keys = (owners << 32) + days
    parameters = {
        "tickers": tickers,
        "models": [spec.name for spec in specs],
        "specs": [spec.hash for spec in specs],
        "since": int(days.min()),
    }

    def marks(rows: str, slots: int) -> Bools:
        found = con.execute(
            f"""
            select (series << 32) + (origin - date '1970-01-01') as key,
                number * {slots} + slot as place
            from ({rows} and origin >= date '1970-01-01' + $since::integer)
            join {SERIES} using (ticker)
            join (select unnest($models) as model, unnest($specs) as spec,
                unnest(range(len($models))) as number)
                using (model, spec)
            """,
            parameters,
        ).fetchnumpy()
        at = np.minimum(np.searchsorted(keys, found["key"]), len(keys) - 1)
        asked = keys[at] == found["key"]
        marked = np.zeros((len(specs) * slots, len(keys)), bool)
        marked[found["place"][asked], at[asked]] = True
        return marked.reshape(len(specs), slots, len(keys)).transpose(0, 2, 1)

    slot = f"list_position({horizons.tolist()}, horizon) - 1"
    written = marks(
        f"select *, {slot} as slot from internal.forecasts where slot is not null", len(horizons)
    )
    fitted = marks("select *, 0 as slot from internal.fits where status = 'ok'", 1)
    return written, fitted[:, :, 0]


class Writer:
    """Turns rows of the workspace's panel back into tickers and dates. Use it in a transaction."""

    def __init__(self, run: Run, tickers: list[str], panel: Panel, day: Ints) -> None:
        self._run, self._con = run, run.con
        self._tickers, self._panel, self._day = tickers, panel, day

    def specs(self, current: Sequence[Spec]) -> None:
        self._con.execute("update internal.specs set is_current = false")
        for spec in current:
            key = [spec.name, spec.hash]
            self._con.execute("delete from internal.specs where model = ? and spec = ?", key)
            self._con.execute(
                "insert into internal.specs values (?, ?, ?, ?, ?, true)",
                [*key, spec.model.kind, spec.settings, spec.explanatory],
            )

    def _name(self, name: str, table: Table) -> None:
        """Make a temporary table of these arrays, with ticker and origin for `row`."""
        keys = {"series": self._panel.owners(table["row"]), "day": self._day[table["row"]]}
        with registered(self._con, arrays=table | keys):
            self._con.execute(
                f"""
                create or replace temp table {name} as
                select ticker, date '1970-01-01' + day::integer as origin,
                    arrays.* exclude (series, day)
                from arrays join {SERIES} using (series)
                """,
                {"tickers": self._tickers},
            )

    def origins(self, rows: Ints, horizons: Ints, bands: Bands, now: datetime) -> None:
        """Work out what all models' forecasts share: target day, mode, price and bands."""
        repeated = {"row": rows, "origin_close": self._panel.price[rows], "stress": bands.stress}
        table: Table = {name: np.repeat(values, len(horizons)) for name, values in repeated.items()}
        table["horizon"] = np.tile(horizons, len(rows))
        ends = bands.offsets.reshape(-1, 4).T.copy()
        self._name(
            "banded",
            table | dict(zip(("to_lo80", "to_hi80", "to_lo95", "to_hi95"), ends, strict=True)),
        )
        self._con.execute(
            """
            create or replace temp table origins as
            with trading_days as (from internal.calendar_days where is_open)
            select banded.*, target.date as target,
                if(? < following.closes_at, 'live', 'backtest') as mode
            from banded
            join internal.tickers using (ticker)
            join internal.calendar_days own on own.calendar = tickers.calendar and own.date = origin
            join trading_days following
                on following.calendar = own.calendar and following.day_number = own.day_number + 1
            join trading_days target
                on target.calendar = own.calendar and target.day_number = own.day_number + horizon
            """,
            [now.timestamp()],
        )

    def add(self, spec: Spec, made: list[Tables], skipped: list[tuple[int, str]]) -> int:
        """Append a model's results. Gives the number of forecasts."""
        if skipped:
            rows, reasons = zip(*skipped, strict=True)
            status = np.full(len(rows), "skipped", object)
            self._fits(
                spec, {"row": np.array(rows), "status": status, "reason": np.array(reasons, object)}
            )
        if not made:
            return 0
        tables, key = stacked(made), [spec.name, spec.hash]
        self._fits(spec, tables.fits)
        if len(tables.coefficients["row"]):
            self._name("new", tables.coefficients)
            self._con.execute(
                "insert into internal.coefficients by name "
                "select * exclude (row), ? as model, ? as spec from new",
                key,
            )
        with registered(self._con, arrays=tables.forecasts):
            return value(
                self._con,
                """
                insert into internal.forecasts by name
                select * exclude (row, value), value as ret, ? as model, ? as spec, ? as run_id
                from arrays join origins using (row, horizon)
                """,
                *key,
                self._run.id,
            )

    def _fits(self, spec: Spec, fits: Table) -> None:
        """A fit that was made stays. One that was not gives way to a different attempt."""
        if not len(fits["row"]):
            return
        self._name("new", {name: values for name, values in fits.items() if name != "code"})
        same = "(old.model, old.spec, old.ticker, old.origin) = ($1, $2, new.ticker, new.origin)"
        key = [spec.name, spec.hash]
        self._con.execute(
            f"delete from internal.fits old using new where {same} and old.status <> 'ok' "
            "and old.reason is distinct from new.reason::varchar",
            key,
        )
        self._con.execute(
            "insert into internal.fits by name "
            "select * exclude (row), $1 as model, $2 as spec, $3 as run_id "
            f"from new where not exists (from internal.fits old where {same})",
            [*key, self._run.id],
        )
