"""Commands that show what is stored. They work during a run."""

import shutil
import sys
from itertools import chain

import typer

from lagbook.cli.app import Csv, Folder, Json, app, workspace_of
from lagbook.cli.output import printer

TERMINAL_ROWS = 1000


@app.command()
def sql(
    context: typer.Context,
    query: str,
    as_csv: Csv = False,
    json: Json = False,
    folder: Folder = None,
) -> None:
    """Run a read-only query."""
    from lagbook.store.guard import guarded
    from lagbook.store.reading import reader, users_query

    print_rows = printer(as_csv, json)
    workspace = workspace_of(context, folder)
    with reader(workspace) as con, users_query():
        query = guarded(con, workspace, query)
        if print_rows:
            names = [column[0] for column in con.execute(query).description or ()]
            rows = chain.from_iterable(iter(lambda: con.fetchmany(10_000), []))
            print_rows(names, rows)
        elif (result := con.sql(query)) is not None:
            width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000
            result.show(max_rows=TERMINAL_ROWS, max_width=width)


@app.command()
def status(context: typer.Context, folder: Folder = None) -> None:
    """Say what is stale, held or failed."""
    from lagbook.api.status import describe

    print("\n".join(describe(workspace_of(context, folder))))
