"""The format version, migrations, and the public relations with their comments."""

import hashlib

from lagbook import sql
from lagbook.errors import LagbookError
from lagbook.sql import identifier, literal
from lagbook.store.connection import Connection, column, transaction, value

HELPER_VIEWS = ("summed", "aligned")
PUBLIC_VIEWS = (
    "prices",
    "restatements",
    "problems",
    "tickers",
    "features",
    "runs",
    "concerns",
    "models",
    "fits",
    "fit_history",
    "coefficients",
    "coefficient_history",
    "coefficient_moves",
    "forecasts",
    "scores",
    "scoreboard",
    "outlook",
    "breaches",
    "calibration",
    "live_vs_backtest",
)
"""Each comes after those that it reads."""
MACRO = "prices_as_of"


def get(con: Connection, key: str, database: str = "lagbook") -> str | None:
    return value(con, f"select value from {database}.internal.meta where key = ?", key)


def put(con: Connection, key: str, text: object) -> None:
    con.execute("delete from internal.meta where key = ?", [key])
    con.execute("insert into internal.meta values (?, ?)", [key, str(text)])


def format_of(con: Connection, database: str, file_name: str) -> int:
    """An attached database's format, 0 if it is not lagbook's. A newer one is refused."""
    found = "from duckdb_tables() where database_name = ? and schema_name = 'internal'"
    found += " and table_name = 'meta'"
    if not value(con, f"select count(*) {found}", database):
        return 0
    version, known = int(get(con, "format", database) or 0), len(sql.migrations())
    if version > known:
        raise LagbookError(
            f"{file_name} has format {version}, and this lagbook reads up to {known}. "
            "Upgrade lagbook; nothing was changed."
        )
    return version


def objects(con: Connection, database: str) -> list[tuple[str, str, str]]:
    """Kind, schema and name of everything in an attached database."""
    parts = [
        "select 'table', schema_name, table_name, database_name from duckdb_tables()",
        "select 'view', schema_name, view_name, database_name from duckdb_views() "
        "where not internal",
        "select 'sequence', schema_name, sequence_name, database_name from duckdb_sequences()",
        "select 'type', schema_name, type_name, database_name from duckdb_types() "
        "where not internal",
        "select 'schema', schema_name, '', database_name from duckdb_schemas() where not internal",
        "select replace(function_type, 'table_macro', 'macro table'), schema_name, function_name,"
        " database_name from duckdb_functions() where not internal",
    ]
    query = f"select kind, schema, name from ({' union '.join(parts)}) o(kind, schema, name, db)"
    return con.execute(f"{query} where db = ? order by all", [database]).fetchall()


def own_objects(con: Connection, database: str) -> set[tuple[str, ...]]:
    """What lagbook made in an attached database, as the release that wrote it recorded."""
    return {tuple(line.split(",")) for line in (get(con, "objects", database) or "").splitlines()}


def migrate(con: Connection, start: int, stop: int | None = None) -> None:
    for version, script in list(enumerate(sql.migrations(), start=1))[start:stop]:
        con.execute(script)
        put(con, "format", version)


def upgrade(con: Connection, file_name: str) -> None:
    """Bring the database in use to this release's format and views, all at once or not at all."""
    version = format_of(con, "lagbook", file_name)
    files = sorted([*sql.FOLDER.glob("views/*.sql"), *sql.FOLDER.glob("columns/*.toml")])
    views = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    if version == len(sql.migrations()) and get(con, "views") == views:
        return
    with transaction(con):
        for kind, schema, name in objects(con, "lagbook"):
            if kind in ("view", "macro table"):
                con.execute(f"drop {kind} {identifier(schema, name)}")
        migrate(con, version)
        create_helper_views(con)
        _create_public_relations(con)
        put(con, "views", views)
        put(con, "objects", "\n".join(map(",".join, objects(con, "lagbook"))))


def create_helper_views(con: Connection) -> None:
    for name in HELPER_VIEWS:
        con.execute(f"create view internal.{name} as {sql.read(f'views/{name}')}")


def _create_public_relations(con: Connection) -> None:
    for name in (*PUBLIC_VIEWS, MACRO):
        query = sql.read(f"views/{name}")
        first_line = literal(query.partition("\n")[0].removeprefix("-- "))
        if name == MACRO:
            con.execute(f"create macro {name}(moment) as table {query}")
            con.execute(f"comment on macro table {name} is {first_line}")
            continue
        con.execute(f"create view main.{name} as {query}")
        con.execute(f"comment on view main.{name} is {first_line}")
        meanings = sql.meanings(name)
        for field in column(con, f"describe main.{name}"):
            con.execute(
                f"comment on column {identifier('main', name, field)} is {literal(meanings[field])}"
            )
