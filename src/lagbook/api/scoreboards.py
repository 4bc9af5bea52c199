"""One model's scoreboard as a frame, by the code that scores a night."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lagbook.models.scoreboard import scoreboard
from lagbook.models.scoring import Pairs, day_sums, ticker_sums
from lagbook.variables import BUILT_IN, Catalogue

_COLUMNS = (
    *("ticker", "model", "horizon", "mode", "n", "days", "mse", "rmse", "mae", "rmse_vs_naive"),
    *("ratio_low", "ratio_high", "oos_r2", "hit_rate", "cover80", "cover95", "winkler80"),
    *("winkler95", "p", "q", "verdict", "quantity", "naive_rmse", "tickers", "median_ratio"),
    "remark",
)


def scoreboard_of(
    pairs: Pairs,
    tickers: Sequence[str],
    model: str,
    quantity: str,
    against_naive: bool = True,
    variables: Catalogue = BUILT_IN,
) -> pd.DataFrame:
    """The columns of the relation `scoreboard`, with the pooled rows first."""
    # What is known of a target beforehand is hidden from naive alone.
    judged_as = [quantity if against_naive else ""]
    rows = pd.DataFrame(
        scoreboard(ticker_sums(pairs), day_sums(pairs), judged_as, tickers, variables)
    )
    rows = rows.sort_values(["series", "horizon", "is_live"], ignore_index=True)
    relative = rows.mse / rows.naive_mse.where(rows.naive_mse > 0)
    rows = rows.assign(
        ticker=pd.array(list(tickers), dtype="str").take(rows.series.to_numpy(), allow_fill=True),
        model=model,
        quantity=quantity,
        mode=np.where(rows.is_live, "live", "backtest"),
        rmse=np.sqrt(rows.mse),
        naive_rmse=np.sqrt(rows.naive_mse),
        rmse_vs_naive=np.sqrt(relative),
        oos_r2=1 - relative,
        remark=rows.remark.where(rows.remark != ""),
    )
    return rows[list(_COLUMNS)]
