"""What every command shares."""

import sys
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from lagbook.store.workspace import Workspace

if TYPE_CHECKING:
    from lagbook.steps.results import Outcome

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit 0: done. 1: failed. 2: bad usage, settings or file. "
    "3: done in part; `lagbook status` says what is left.",
)


def iso_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a date. Write it as YYYY-MM-DD.") from None


def date_option(name: str, help: str) -> Any:
    return typer.Option(name, parser=iso_date, metavar="DATE", help=help)


Folder = Annotated[
    Path | None, typer.Option("-C", metavar="DIR", help="The workspace. [default: here]")
]
Tickers = Annotated[
    list[str] | None, typer.Option("--ticker", metavar="T", help="Only this ticker. Repeatable.")
]
Models = Annotated[
    list[str] | None, typer.Option("--model", metavar="M", help="Only this model. Repeatable.")
]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsOf = Annotated[date | None, date_option("--as-of", "Fit on no bar after this day.")]


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"lagbook {version('lagbook')}")
        raise typer.Exit


@app.callback()
def _lagbook(
    context: typer.Context,
    folder: Folder = None,
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Nightly price models in DuckDB, with a forecast ledger and honest verdicts."""
    context.obj = folder


def workspace_of(context: typer.Context, folder: Path | None) -> Workspace:
    """-C may come before or after the command's name."""
    return Workspace(folder or context.obj or ".")


def say(line: object) -> None:
    print(line, file=sys.stderr)


def conclude(outcome: "Outcome") -> NoReturn:
    say(outcome.summary)
    for line in outcome.attention:
        say(line)
    if outcome.report:
        print(outcome.report)
    raise typer.Exit(outcome.exit_code)
