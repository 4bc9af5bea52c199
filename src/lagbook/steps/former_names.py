"""Settings that read a ticker which has since been renamed, retired or removed."""

from lagbook.concerns import Concern
from lagbook.store import names
from lagbook.store.runs import Run
from lagbook.store.tickers import retired


def outdated_inputs(run: Run) -> list[Concern]:
    new_names, ended = names.new_names(run.con), retired(run.con)
    found = []
    for ticker in run.config.inputs:
        if new := new_names.get(ticker):
            detail = f"lagbook.toml reads its prices, which are now those of {new}"
            found.append(Concern("renamed", detail, f"Write {new} there instead.", ticker))
        elif ticker in ended:
            detail = "lagbook.toml reads its prices, and no more of them will come"
            found.append(Concern("retired", detail, "Name another ticker there.", ticker))
    return found
