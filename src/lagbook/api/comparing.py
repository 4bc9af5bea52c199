"""Comparing two models, or two specs of one, on the forecasts that both have made."""

import os

import pandas as pd

from lagbook.api.scoreboards import scoreboard_of
from lagbook.errors import InputError
from lagbook.store.catalogue import catalogue
from lagbook.store.comparing import entrants, shared_scores
from lagbook.store.reading import reader
from lagbook.store.workspace import Workspace

_NAMES = {"naive_rmse": "other_rmse", "rmse_vs_naive": "ratio"}
_COLUMNS = (
    *("ticker", "quantity", "model", "spec", "other_model", "other_spec", "horizon", "mode"),
    *("n", "days", "tickers", "rmse", "other_rmse", "ratio", "ratio_low", "ratio_high"),
    *("median_ratio", "p", "q", "verdict", "remark"),
)


def compare(model: str, other: str, dir: str | os.PathLike[str] = ".") -> pd.DataFrame:
    """The scoreboard of `model` with `other` in naive's place. A missing ticker pools them all.

    Each is a model's name, which means its current spec; a spec; or "model:spec".
    """
    with reader(Workspace(dir)) as con:
        own, rival = entrants(con, str(model), str(other))
        pairs, tickers = shared_scores(con, own, rival)
        variables = catalogue(con)
    if not len(pairs["value"]):
        raise InputError(
            f"{model} and {other} have no scored forecast in common. "
            "`lagbook backtest --from DAY` makes the current models' forecasts of earlier days."
        )
    board = scoreboard_of(
        pairs, tickers, own.model, str(own.quantity), rival.model == "naive", variables
    )
    board = board.rename(columns=_NAMES)
    board = board.assign(spec=own.spec, other_model=rival.model, other_spec=rival.spec)
    return board[list(_COLUMNS)]
