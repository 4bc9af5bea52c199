"""The command that compares two models."""

from typing import TYPE_CHECKING, Annotated

import typer

from lagbook.cli.app import Csv, Folder, Json, app, workspace_of
from lagbook.cli.output import printer

if TYPE_CHECKING:
    import pandas as pd

_HELP = "A model's name, a spec, or model:spec."


@app.command()
def compare(
    context: typer.Context,
    model: Annotated[str, typer.Argument(help=_HELP)],
    other: Annotated[str, typer.Argument(help=_HELP)],
    by_ticker: Annotated[bool, typer.Option("--by-ticker", help="Add each ticker's rows.")] = False,
    as_csv: Csv = False,
    json: Json = False,
    folder: Folder = None,
) -> None:
    """Compare two models on the forecasts that both have made."""
    from lagbook.api import comparing

    print_rows = printer(as_csv, json)
    rows = comparing.compare(model, other, workspace_of(context, folder).root)
    if not by_ticker and rows.ticker.isna().any():
        rows = rows[rows.ticker.isna()]
    if print_rows:
        cells = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
        print_rows(list(rows.columns), cells)
    else:
        print(_described(rows))


def _described(rows: "pd.DataFrame") -> str:
    first = rows.iloc[0]
    names = first.model, first.other_model
    if first.model == first.other_model:
        names = f"{first.model}:{first.spec}", f"{first.other_model}:{first.other_spec}"
    interval = rows.ratio_low.map("{:.3f}".format) + " to " + rows.ratio_high.map("{:.3f}".format)
    shown = rows.assign(
        ticker=rows.ticker.fillna("all " + rows.tickers.astype(str)),
        interval=interval.where(rows.ratio_low.notna(), "too few days"),
    )
    figures = dict.fromkeys(("rmse", "other_rmse"), "{:.4g}".format) | {"ratio": "{:.3f}".format}
    columns = ["ticker", "horizon", "mode", "n", "days", *figures, "interval", "verdict"]
    remarks = shown[shown.remark.notna()]
    return "\n".join(
        [
            f"{names[0]} against {names[1]}, forecasting {first.quantity}. "
            f"A ratio below 1 favours {names[0]}.\n",
            shown[columns].to_string(index=False, formatters=figures),
            *(
                f"{row.ticker}, horizon {row.horizon}, {row.mode}: {row.remark}"
                for row in remarks.itertuples()
            ),
        ]
    )
