"""Making a workspace."""

import json
from collections.abc import Sequence
from string import Template

from lagbook.errors import InputError
from lagbook.store.workspace import Workspace

_SETTINGS = Template("""\
# lagbook's settings. A line that begins with # shows a default or an example.

$source
default_models = true       # run the default models beside any [models.*] tables below
# horizons = [1, 5]         # trading days ahead
# window = 1000             # rows per fit; a shorter history is used whole
# backtest = 250            # origins kept filled, with a refit at each
# keep_reports = 90         # dated reports to keep; omitted: all
# notify = ["ntfy://topic"] # Apprise URLs, or "$${VARIABLE}", told when a run needs attention
# digest = true             # also send the report's summary there after every night
# dask = "tcp://host:8786"  # fit on a Dask cluster; omitted: every local core

# When `lagbook serve` runs the night:
# [schedule]
# cron = "30 18 * * 1-5"
# timezone = "America/New_York"

# Models of your own. One with a default model's name takes its place, and naive always runs.
# [models.my_arima]
# kind = "arima"
# order = [1, 1, 1]         # or "auto"
#
# [models.peers]
# kind = "ols"              # or "ridge" or "lasso", with penalty = "auto" or a number
# formula = "ret ~ lag(ret[MSFT]) + lag(ret[IBM])"
# tickers = ["AAPL"]        # omitted: all
""")
_MARKET = "# omitted: `market` is the mean return of the other tickers"


def _toml(words: Sequence[str]) -> str:
    return json.dumps(list(words), ensure_ascii=False)


def yahoo_source(tickers: Sequence[str]) -> str:
    return (
        f'source = "yahoo"\ntickers = {_toml(tickers)}\nbenchmark = "SPY"           {_MARKET}\n'
        "# start = 2015-01-01        # first day fetched; omitted: ten years back"
    )


def files_source(patterns: Sequence[str], tickers: Sequence[str] = ()) -> str:
    listed = (
        f"tickers = {_toml(tickers)}"
        if tickers
        else '# tickers = ["AAPL"]        # omitted: every ticker stored'
    )
    return (
        f'source = "files"\nfiles = {_toml(patterns)}'
        '  # read whenever they change, as in ["prices/*.csv"]\n'
        f'{listed}\n# benchmark = "SPY"         {_MARKET}\n'
        '# date_format = "%d/%m/%Y"  # only for files whose dates are ambiguous\n'
        '# calendar = "XNYS"         # for symbols whose suffix names no exchange'
    )


def create(workspace: Workspace, source: str, tables: str = "") -> None:
    workspace.root.mkdir(parents=True, exist_ok=True)
    try:
        workspace.settings.touch(mode=0o600, exist_ok=False)  # it may come to hold secrets
    except FileExistsError:
        raise InputError(
            f"{workspace.settings} exists already. Edit it, or choose another folder."
        ) from None
    workspace.settings.write_text(_SETTINGS.substitute(source=source) + tables, encoding="utf-8")
