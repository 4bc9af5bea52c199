"""Moving an analyst's objects out of lagbook's way, in a copy of the published file."""

import json
import re
from collections.abc import Collection
from contextlib import suppress

import duckdb

from lagbook import sql
from lagbook.concerns import Concern
from lagbook.sql import identifier, literal
from lagbook.store import schema
from lagbook.store.connection import Connection, nodes, value
from lagbook.store.parsing import parse_tree
from lagbook.store.schema import Object


def make_room(con: Connection, own: set[Object], needed: Collection[Object]) -> list[Concern]:
    """In the database in use, rename what has a needed name, and drop indexes on `own` tables."""
    database = value(con, "select current_database()")
    found, notices = schema.objects(con, database), []
    for place, table, name, statement in indexes(con, database):
        if ("table", place, table) in own:
            con.execute(f"drop index {identifier(place, name)}")
            detail = f"your index {name} is gone, since lagbook renews {place}.{table} at every run"
            remedy = f"Index a table of your own instead. It was `{statement}`"
            notices.append(Concern("object_set_aside", detail, remedy, severity="notice"))
    taken = set(map(_slot, needed))
    names = {name.casefold() for _, _, name in (*found, *needed)}
    for kind, place, name in found:
        if kind in schema.RELATIONS and (kind, place, name) not in own:
            if _slot((kind, place, name)) not in taken:
                continue
            new = name
            while new.casefold() in names:
                new += "_yours"
            _rename(con, database, (kind, place, name), new)
            _follow_in_views(con, database, own, place, name, new)
            detail = f"your {kind.split()[0]} {name} is now {new}, since lagbook needs its name"
            remedy = f"Read {new} wherever you mean yours."
            notices.append(Concern("object_set_aside", detail, remedy, severity="notice"))
    return notices


def _slot(one: Object) -> tuple[bool, str, str]:
    """Tables and views share one set of names, and macros have another."""
    kind, place, name = one
    return kind in ("table", "view"), place.casefold(), name.casefold()


def indexes(con: Connection, database: str) -> list[tuple[str, str, str, str]]:
    """The schema, table, name and statement of each index."""
    return con.execute(sql.read("catalog/indexes"), {"database": database}).fetchall()


def _rename(con: Connection, database: str, one: Object, new: str) -> None:
    kind, place, name = one
    old_path, new_path = identifier(place, name), identifier(place, new)
    if kind == "macro table":  # DuckDB cannot rename a macro
        which = {"database": database, "schema": place, "name": name}
        bodies = [body for (body,) in con.execute(sql.read("catalog/macro"), which).fetchall()]
        con.execute(f"create macro {new_path}{', '.join(bodies)}; drop macro table {old_path}")
        return
    # Nor a table while it has an index.
    its_own = [index[2:] for index in indexes(con, database) if index[:2] == (place, name)]
    for index, _ in its_own:
        con.execute(f"drop index {identifier(place, index)}")
    con.execute(f"alter {kind} {old_path} rename to {identifier(new)}")
    for _, statement in its_own:
        con.execute(re.sub(r" ON [^(]*", lambda _: f" ON {new_path}", statement, count=1))


def _follow_in_views(
    con: Connection, database: str, own: set[Object], place: str, old: str, new: str
) -> None:
    """The analyst's views of a renamed table must not turn to reading lagbook's in its place."""
    views = con.execute(sql.read("catalog/views"), {"database": database}).fetchall()
    for home, view, statement, comment in views:
        if ("view", home, view) in own:
            continue
        head, _, query = statement.partition(" AS ")
        tree = parse_tree(con, query)
        if any(str(node.get("key")).casefold() == old.casefold() for node in nodes(tree)):
            continue  # the name is one of its own common table expressions
        readers = [
            node
            for node in nodes(tree)
            if node.get("type") == "BASE_TABLE"
            and node["table_name"].casefold() == old.casefold()
            and node["schema_name"].casefold() in ("", "lagbook", place.casefold())
        ]
        for node in readers:
            node.update(alias=node["alias"] or old, catalog_name="", schema_name=place)
            node.update(table_name=new, qualified_name={"path": [place, new]})
        if readers:
            query = value(con, f"select json_deserialize_sql({literal(json.dumps(tree))})")
            with suppress(duckdb.CatalogException, duckdb.BinderException):  # it was broken already
                con.execute(f"{head.replace('CREATE', 'CREATE OR REPLACE', 1)} AS {query}")
                if comment:
                    con.execute(f"comment on view {identifier(home, view)} is {literal(comment)}")
