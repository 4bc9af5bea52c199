"""The format version, migrations, and which objects in a database are lagbook's."""

from collections.abc import Iterable

from lagbook import sql
from lagbook.errors import LagbookError
from lagbook.sql import identifier
from lagbook.store import views
from lagbook.store.connection import Connection, transaction, value

Object = tuple[str, str, str]
"""The kind, schema and name of something in a database."""
RELATIONS = ("table", "view", "macro table")
OWN, BUILT_IN = "objects", "built_in"
"""Where a database lists all that lagbook made in it, and the views and macros of its release."""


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


def objects(
    con: Connection, database: str, *, with_macros: bool = True
) -> dict[Object, str | None]:
    """Everything in an attached database, with its comment. Macros take most of the time."""
    about = {"database": database, "with_macros": with_macros}
    rows = con.execute(sql.read("catalog/objects"), about).fetchall()
    return {(kind, schema, name): comment for kind, schema, name, comment in rows}


def recorded(con: Connection, database: str, key: str) -> set[Object]:
    listed = [line.split(",", 2) for line in (get(con, key, database) or "").splitlines()]
    return {(kind, schema, name) for kind, schema, name in listed}


def record_own_objects(con: Connection) -> set[Object]:
    """Note that everything in the working database is lagbook's, the features' relations too."""
    found = objects(con, "lagbook", with_macros=False)  # the only ones are built in
    for kind, schema, name in _unsigned(found):
        con.execute(f"comment on {kind} {identifier(schema, name)} is 'Made by lagbook.'")
    own = views.built_in().union(found)
    _record(con, OWN, own)
    return own


def still_own(made: set[Object], found: dict[Object, str | None]) -> set[Object]:
    """Those that lagbook made and no analyst has replaced. Replacing one drops its comment."""
    return made.intersection(found) - _unsigned(found)


def _unsigned(found: dict[Object, str | None]) -> set[Object]:
    return {one for one in found if one[0] in RELATIONS and one[1] == "main" and not found[one]}


def _record(con: Connection, key: str, made: Iterable[Object]) -> None:
    put(con, key, "\n".join(sorted(map(",".join, made))))


def migrate(con: Connection, start: int, stop: int | None = None) -> None:
    for version, script in list(enumerate(sql.migrations(), start=1))[start:stop]:
        con.execute(script)
        put(con, "format", version)


def is_current(con: Connection, file_name: str) -> bool:
    """Whether the database `lagbook` has this release's format and views."""
    version = format_of(con, "lagbook", file_name)
    return version == len(sql.migrations()) and get(con, "views") == views.digest()


def upgrade(con: Connection, file_name: str) -> None:
    """Bring the database in use to this release's format and views, all at once or not at all."""
    if is_current(con, file_name):
        return
    version = format_of(con, "lagbook", file_name)
    with transaction(con):
        if version:
            _drop_views(con)
        migrate(con, version)
        views.create_views(con)
        put(con, "views", views.digest())
        _record(con, BUILT_IN, views.built_in())


def _drop_views(con: Connection) -> None:
    """Those of the release that wrote the database, and whatever has a name that is needed now."""
    earlier = recorded(con, "lagbook", BUILT_IN) or recorded(con, "lagbook", OWN)
    needed = {(schema, name) for _, schema, name in views.built_in()}
    for kind, schema, name in objects(con, "lagbook"):
        was_built_in = kind != "table" and (kind, schema, name) in earlier
        is_ours_to_migrate = (kind, schema) == ("table", "internal")
        is_in_the_way = (schema, name.casefold()) in needed and not is_ours_to_migrate
        if kind in RELATIONS and (was_built_in or is_in_the_way):
            con.execute(f"drop {kind} {identifier(schema, name)}")
