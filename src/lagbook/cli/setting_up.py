"""Commands that make a workspace, and put data in it."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from lagbook.api import setup
from lagbook.cli.app import Folder, app, conclude, iso_date, say, workspace_of
from lagbook.errors import InputError
from lagbook.store.workspace import Workspace


@app.command()
def demo(
    context: typer.Context,
    where: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="[default: ./demo]")] = None,
    folder: Folder = None,
) -> None:
    """Run a night on the shipped sample, offline."""
    from lagbook.api.workspace import run
    from lagbook.config import load

    workspace = Workspace(where or folder or context.obj or "demo")
    if not (workspace.settings.exists() and load(workspace.settings).source.made_for_demo):
        setup.create(workspace, setup.SAMPLE_SOURCE)
    conclude(run(workspace.root))


@app.command()
def init(
    context: typer.Context,
    tickers: Annotated[list[str] | None, typer.Argument(metavar="[TICKER]...")] = None,
    files: Annotated[
        list[str] | None,
        typer.Option(
            "--files", metavar="GLOB", help="Read these files, not Yahoo. Quote the pattern."
        ),
    ] = None,
    folder: Folder = None,
) -> None:
    """Write a commented lagbook.toml."""
    from lagbook.config.sources import YAHOO

    workspace, words = workspace_of(context, folder), tickers or []
    if files:
        # A shell turns an unquoted pattern into several file names.
        files += [word for word in words if Path(word).is_file()]
        source = setup.files_source(files, [word for word in words if word not in files])
    else:
        symbols = [YAHOO.symbol(name) for word in words for name in word.replace(",", " ").split()]
        source = setup.yahoo_source(list(dict.fromkeys(symbols)) or ["AAPL", "MSFT"])
    setup.create(workspace, source)
    print(workspace.settings)
    say("Look it over, then run `lagbook run`.")


@app.command("import")
def import_files(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    ticker: Annotated[
        str | None,
        typer.Option(metavar="T", help="For a file that names none. [default: its name]"),
    ] = None,
    date_format: Annotated[str | None, typer.Option(metavar="F", help="Such as %d/%m/%Y.")] = None,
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
        descriptions, outcome = mending.import_files(workspace, files, ticker, date_format)
    except InputError:
        if is_new:
            workspace.settings.unlink()
            shutil.rmtree(workspace.private, ignore_errors=True)
        raise
    print("\n".join(descriptions))
    conclude(outcome)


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
    """Overrule a data check, for good."""
    from lagbook.steps import mending

    findings, outcome = mending.accept(workspace_of(context, folder), ticker, day)
    for finding in findings:
        print(f"Accepted {finding}.")
    for line in (*outcome.attention, "The next `lagbook run` fits on it."):
        say(line)
