"""Writes docs/relations.md from the database's comments: `make docs`."""

from lagbook import sql
from lagbook.store import schema, views
from lagbook.store.connection import connect, value
from tests.shared import ROOT

PAGE = ROOT / "docs" / "relations.md"
HEAD = "# Relations\n\n<!-- This page is written by `make docs`, from the comments in the database. -->\n"


def page():
    lines = []
    with connect() as con:
        con.execute("attach ':memory:' as lagbook; use lagbook")
        schema.upgrade(con, "")
        about = sql.read(f"views/{views.MACRO}").splitlines()[0].removeprefix("-- ")
        for name in views.public_views():
            comment = value(con, "select comment from duckdb_views() where view_name = ?", name)
            lines += [f"\n## `{name}`\n\n{comment}\n\n| column | type | meaning |\n|---|---|---|"]
            columns = con.execute(
                "select column_name, lower(data_type), replace(comment, '|', '\\|') from duckdb_columns() "
                "where schema_name = 'main' and table_name = ? order by column_index",
                [name],
            )
            lines += [
                f"| `{column}` | {kind} | {meaning} |"
                for column, kind, meaning in columns.fetchall()
            ]
            if name == "prices":
                lines += [
                    f"\n## `{views.MACRO}(moment)`\n\n{about} The columns are those of `prices`."
                ]
    return HEAD + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
