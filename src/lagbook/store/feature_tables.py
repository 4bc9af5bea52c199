"""The relations that feature files are published as."""

from lagbook import sql
from lagbook.sql import identifier, literal
from lagbook.store import changes
from lagbook.store.connection import Connection, value
from lagbook.store.feature_files import label
from lagbook.store.feature_runner import Shape, differs, first_differences
from lagbook.store.features import NOISE

ROUNDING = 1e-11
"""Sums that are taken in another order differ by less than this share, and are not stored again."""


def table_of(name: str) -> str:
    return identifier("lagbook", "main", name)


def rows_of(name: str, shape: Shape, variable: str, known_at: str | None) -> str:
    """The SQL of a variable's entry in the catalogue."""
    ticker = "ticker" if shape.by_ticker else "null as ticker"
    timing = f", {known_at} as known_at" if known_at else ""
    number = f"feature.{identifier(variable)} as value"
    return f"select {ticker}, date, {number}{timing} from {identifier('main', name)} feature"


def store(con: Connection, name: str, made: str, shape: Shape, variables: list[str]) -> None:
    """Make the relation equal the table `made`, and record how its variables changed."""
    table = table_of(name)
    if _columns(con, "lagbook", name) != _columns(con, "temp", made):
        _create(con, name, made, shape)
        if first := value(con, f"select min(date) from {table}"):
            for variable in variables:
                changes.record(con, variable, {None: first})
        return
    exact = [
        f"old.{c} is distinct from new.{c}" for c in map(identifier, ("_present", *shape.others))
    ]
    anything = " or ".join([*exact, *differs(con, made, shape.numbers, ROUNDING)])
    tests = [anything, *differs(con, made, variables, NOISE)]
    rewritten, *changed = first_differences(con, table, made, shape, tests)
    for variable, since in zip(variables, changed, strict=True):
        changes.record(con, variable, since)
    con.execute(
        "create or replace temp table _since as "
        "select unnest(?::varchar[]) as ticker, unnest(?::date[]) as date",
        [list(rewritten), list(rewritten.values())],
    )
    later = "stored.date >= _since.date" + " and stored.ticker = _since.ticker" * shape.by_ticker
    con.execute(f"delete from {table} stored using _since where {later}")
    order = ", ".join(shape.keys)
    con.execute(
        f"insert into {table} from {made} stored semi join _since on {later} order by {order}"
    )


def drop(con: Connection, name: str) -> None:
    con.execute(f"drop table if exists {table_of(name)}")


def _columns(con: Connection, database: str, table: str) -> list[tuple[str, str]]:
    return con.execute(sql.read("feature_files/columns"), [database, table]).fetchall()


def _create(con: Connection, name: str, made: str, shape: Shape) -> None:
    table, keys, usual = table_of(name), ", ".join(shape.keys), sql.meanings("features")
    con.execute(f"create or replace table {table} as from {made} order by {keys}")
    about = f"One row per {' and '.join(shape.keys)}, made by {label(name)}."
    con.execute(f"comment on table {table} is {literal(about)}")
    for field in (*shape.keys, *shape.numbers, *shape.others):
        meaning = usual[field] if field in shape.keys else f"Defined in {label(name)}."
        con.execute(f"comment on column {table}.{identifier(field)} is {literal(meaning)}")
