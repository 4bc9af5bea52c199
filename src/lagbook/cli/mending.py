"""Commands that put prices in a workspace, and put mistakes right."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lagbook.api import setup
from lagbook.cli.app import Folder, app, date_option, iso_date, say, workspace_of
from lagbook.errors import InputError

if TYPE_CHECKING:
    from lagbook.steps.mending import Edit

Undo = Annotated[bool, typer.Option("--undo", help="Take it back.")]


def _tell(edit: "Edit") -> None:
    print("\n".join(edit.said))
    for line in (*[edit.summary] * bool(edit.merged), *edit.outcome.attention):
        say(line)


def _conclude(edit: "Edit") -> None:
    """Concerns about other things are told, but are no failure of this command."""
    codes = {concern.code for concern in edit.outcome.concerns}
    _tell(edit)
    if "results_behind" not in codes:
        say("The next `lagbook run` brings the fits and forecasts up to date.")
    if "not_published" in codes:
        raise typer.Exit(edit.outcome.exit_code)


@app.command("import")
def import_files(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    ticker: Annotated[
        str | None,
        typer.Option(metavar="T", help="For a file of one ticker. [default: its name]"),
    ] = None,
    date_format: Annotated[str | None, typer.Option(metavar="F", help="Such as %d/%m/%Y.")] = None,
    columns: Annotated[
        str | None, typer.Option(metavar="NAME=HEADER,...", help="Such as close=PRC,volume=VOL.")
    ] = None,
    calendar: Annotated[
        str | None, typer.Option(metavar="NAME", help="The tickers' calendar, such as XTKS.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Put the files in place of their tickers' histories.")
    ] = False,
    folder: Folder = None,
) -> None:
    """Load saved price files: CSV, Excel or Parquet."""
    import shutil

    from lagbook.steps import mending

    workspace = workspace_of(context, folder)
    is_new = not any(
        path.exists() for path in (workspace.settings, workspace.private, workspace.published)
    )
    if is_new:
        setup.create(workspace, setup.files_source([]))
    try:
        edit = mending.import_files(
            workspace,
            files,
            ticker=ticker,
            date_format=date_format,
            columns=columns,
            calendar=calendar,
            replace=replace,
        )
    except InputError:
        if is_new:
            workspace.settings.unlink()
            shutil.rmtree(workspace.private, ignore_errors=True)
        raise
    _tell(edit)
    raise typer.Exit(edit.outcome.exit_code)


@app.command()
def accept(
    context: typer.Context,
    ticker: str,
    day: Annotated[
        date | None,
        typer.Argument(
            parser=iso_date, metavar="[DATE]", help="The finding's date. [default: what holds it]"
        ),
    ] = None,
    folder: Folder = None,
) -> None:
    """Overrule a data check for good, or store prices that were refused."""
    from lagbook.steps import mending

    _conclude(mending.accept(workspace_of(context, folder), ticker, day))


@app.command()
def remove(
    context: typer.Context,
    ticker: str,
    first: Annotated[date | None, date_option("--from", "The first day to remove.")] = None,
    last: Annotated[date | None, date_option("--to", "The last day to remove.")] = None,
    undo: Undo = False,
    folder: Folder = None,
) -> None:
    """Take a ticker's bars out of every result."""
    from lagbook.steps import mending

    _conclude(mending.remove(workspace_of(context, folder), ticker, first, last, undo=undo))


@app.command()
def retire(context: typer.Context, ticker: str, undo: Undo = False, folder: Folder = None) -> None:
    """Stop following a delisted ticker, and keep its history and scores."""
    from lagbook.steps import mending

    _conclude(mending.retire(workspace_of(context, folder), ticker, undo=undo))


@app.command()
def rename(context: typer.Context, old: str, new: str, folder: Folder = None) -> None:
    """Carry a ticker's history and live record to its new name."""
    from lagbook.steps import mending

    _conclude(mending.rename(workspace_of(context, folder), old, new))
