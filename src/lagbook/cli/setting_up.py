"""Commands that make a workspace."""

from pathlib import Path
from typing import Annotated

import typer

from lagbook.api import setup
from lagbook.api.demo import create_demo
from lagbook.cli.app import Folder, app, conclude, say, workspace_of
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
        create_demo(workspace)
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
