"""Giving a ticker's history and live record a new name."""

from datetime import date

from lagbook import sql
from lagbook.sql import identifier, literal
from lagbook.store import changes, refusals
from lagbook.store.bars import add_missing_days
from lagbook.store.connection import Connection, value
from lagbook.store.following import recount
from lagbook.store.names import new_names
from lagbook.store.restating import differing_pairs
from lagbook.store.runs import Run
from lagbook.store.scripts import run_script

KEY_COLUMNS = (
    *("model", "spec", "portfolio", "name", "variable"),
    *("date", "origin", "horizon", "live_run"),
)
"""Those of these that a table has tell a ticker's rows apart."""
KEY_COLUMNS_OF_NO_MODEL = ("run_id", "quantity", "basis", "target")
"""More of them, for a table that has no `model`. In the ledger they only describe a row."""
LOGS = (
    *("superseded", "restatements", "removed_bars", "removed_history", "file_spans"),
    *("changes", "unscored", "concerns", "progress", "rescales", "risk_holdings"),
)
"""Tables in which both names' rows stay: they have no key, or are pooled afterwards."""


def objection(con: Connection, old: str, new: str) -> str | None:
    """Why the bars stored under two names cannot be one company's, if they cannot."""
    run_script(con, "mending/as_incoming", old=old, new=new)
    found = [pair.objection() for pairs in differing_pairs(con, "files") for pair in pairs]
    con.execute("drop table incoming")
    return found[0] if found else None


def rename(run: Run, old: str, new: str) -> None:
    """Inside a transaction. On a day that both names have, the old one's bar stays."""
    con = run.con
    refusals.forget(con, [old, new])
    undoes = new_names(con).get(new) == old
    span = run_script(con, "mending/note_rename", old=old, new=new, undoes=undoes)
    if span:
        _split(con, old, new, *span[0])
    else:
        run_script(con, "mending/before_joining", old=old, new=new)
        for table, columns in _tables(con):
            _join(con, table, columns, old, new)
        add_missing_days(con, "from bars_of_new_name", chained=True)
        con.execute("drop table bars_of_new_name")
    for ticker, first in run_script(con, "mending/after_rename", old=old, new=new, undoes=undoes):
        changes.record(con, "bars", {ticker: first})
    recount(con)


def _tables(con: Connection) -> list[tuple[str, list[str]]]:
    return con.execute(sql.read("mending/tables_with_tickers")).fetchall()


def _join(con: Connection, table: str, columns: list[str], old: str, new: str) -> None:
    """Where both names have a row, a live one beats a backtest's, and then the old name's wins."""
    name = identifier("internal", table)
    if table not in LOGS:
        more = () if "model" in columns else KEY_COLUMNS_OF_NO_MODEL
        keys = [column for column in (*KEY_COLUMNS, *more) if column in columns]
        in_ledger = "mode" in columns and "origin" in columns
        same = "".join(f" and winner.{key} is not distinct from loser.{key}" for key in keys)
        beaten = f"exists (from {name} winner where winner.ticker = $winner{same}{{}})"
        if in_ledger:
            delete = f"delete from {name} loser where ticker = $loser and mode <> 'live' and"
            live = " and winner.mode = 'live'"
            con.execute(f"{delete} {beaten.format(live)}", {"winner": new, "loser": old})
        else:
            delete = f"delete from {name} loser where ticker = $loser and"
        con.execute(f"{delete} {beaten.format('')}", {"winner": old, "loser": new})
    con.execute(f"update {name} set ticker = ? where ticker = ?", [new, old])


def _split(con: Connection, old: str, new: str, first: date, last: date) -> None:
    """Undo the joining of two histories: the days from `first` to `last` take the name `new`."""
    for table, columns in _tables(con):
        name = identifier("internal", table)
        if day := next((column for column in ("origin", "date") if column in columns), None):
            con.execute(
                f"update {name} set ticker = ? where ticker = ? and {day} between ? and ?",
                [new, old, first, last],
            )
        elif not value(con, f"select count(*) from {name} where ticker = ?", new):
            copy = f"select * replace ({literal(new)} as ticker) from {name} where ticker = ?"
            con.execute(f"insert into {name} {copy}", [old])
