"""The command that fits one regression."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from lagbook.cli.app import Folder, Json, app, date_option, say, workspace_of
from lagbook.cli.output import as_json


@app.command()
def regress(
    context: typer.Context,
    formula: Annotated[str, typer.Argument(help="Such as 'ret ~ lag(ret) + ret[MSFT]'.")],
    ticker: Annotated[
        list[str] | None, typer.Option(metavar="T", help="Whose rows to fit. Repeatable.")
    ] = None,
    every_ticker: Annotated[
        bool, typer.Option("--every-ticker", help="Fit each ticker that has prices.")
    ] = False,
    start: Annotated[date | None, date_option("--from", "The first row to fit.")] = None,
    end: Annotated[date | None, date_option("--to", "The last row to fit.")] = None,
    errors: Annotated[
        str | None,
        typer.Option(metavar="classical|hc3|hac", help="Standard errors. [default: classical]"),
    ] = None,
    method: Annotated[str, typer.Option(metavar="ols|ridge|lasso")] = "ols",
    penalty: Annotated[
        list[str] | None,
        typer.Option(metavar="λ", help="auto, or numbers: 0.1,1,10 gives a row each."),
    ] = None,
    solver: Annotated[str, typer.Option(metavar="direct|gradient")] = "direct",
    subsets: Annotated[
        bool, typer.Option("--subsets", help="Rank every subset of the terms by BIC.")
    ] = False,
    kind: Annotated[
        str | None,
        typer.Option(metavar="ar|arima|drift", help="Fit this model to one series, such as 'ret'."),
    ] = None,
    order: Annotated[
        str | None, typer.Option(metavar="P|P,D,Q|auto", help="The order of ar or arima.")
    ] = None,
    test_start: Annotated[
        date | None, date_option("--test-from", "The first row to hold out.")
    ] = None,
    test_end: Annotated[date | None, date_option("--test-to", "The last row to hold out.")] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a page with charts.")
    ] = None,
    json: Json = False,
    folder: Folder = None,
) -> None:
    """Fit one regression, now."""
    from lagbook.api.regression import regress_stored

    result = regress_stored(
        formula,
        workspace_of(context, folder),
        ticker=ticker[0] if ticker and len(ticker) == 1 else ticker or None,
        every_ticker=every_ticker,
        start=start,
        end=end,
        errors=errors,
        method=method,
        penalty=[number for given in penalty or () for number in given.replace(",", " ").split()],
        solver=solver,
        subsets=subsets,
        kind=kind,
        order=_order(order),
        test_start=test_start,
        test_end=test_end,
    )
    if html:
        html.write_text(result.to_html(), encoding="utf-8")
        say(f"Wrote {html}.")
    print(as_json(result.to_dict()) if json else result)
    if result.skipped:
        say(f"Not fitted: {', '.join(result.skipped)}.")
        raise typer.Exit(3)


def _order(text: str | None) -> int | list[int] | str | None:
    """`5`, `1,1,1` or `auto`. The model says what is wrong with anything else."""
    parts = (text or "").strip("[]()").replace(",", " ").split()
    if not parts or not all(part.isdecimal() for part in parts):
        return text
    return int(parts[0]) if len(parts) == 1 else [int(part) for part in parts]
