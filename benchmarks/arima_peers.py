"""The peers' side of benchmarks.arima, run in their environment: a .npy in, JSON out.

The arguments are `fits` or `times`, the file of returns, and for `times` the works to time.

Each peer gets percent, on which its optimiser does best, and for a fixed order the returns rather
than the log price, which is the same model and the faster way to fit it.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pmdarima
import rustima
from numpy.typing import NDArray
from statsforecast import StatsForecast
from statsforecast.models import ARIMA, AutoARIMA
from statsmodels.tsa.arima.model import ARIMA as StateSpace

Floats = NDArray[np.float64]
ORIGINS = 50


def log_price(ret: Floats) -> Floats:
    return np.r_[0, ret.cumsum()]


def estimates(model: dict[str, Any]) -> dict[str, Any]:
    """A statsforecast fit, with its mean first and None if it has none."""
    p, q, *_, d, _ = model["arma"]
    named = model["coef"]
    arma = [*named.values()][: p + q]
    return {"order": (p, d, q), "mean": named.get("intercept", named.get("drift")), "arma": arma}


def by_statsforecast(k: int, ret: Floats) -> dict[str, Any]:
    return estimates(ARIMA(order=(k, 0, k), include_mean=True).fit(ret).model_)


def by_statsmodels(k: int, ret: Floats) -> dict[str, Any]:
    mean, *arma, _ = StateSpace(ret, order=(k, 0, k)).fit().params
    return {"order": (k, 0, k), "mean": mean, "arma": arma}


def by_rustima(k: int, ret: Floats) -> dict[str, Any]:
    intercept, *arma, _ = rustima.SARIMAXModel(ret, order=(k, 0, k), trend="c").fit().params
    return {"order": (k, 0, k), "mean": intercept / (1 - sum(arma[:k])), "arma": arma}


def cross_validate(ret: Floats) -> None:
    frame = pd.DataFrame({"unique_id": 0, "ds": np.arange(len(ret) + 1), "y": log_price(ret)})
    engine = StatsForecast([ARIMA(order=(1, 1, 1), include_drift=True)], freq=1)
    engine.cross_validation(df=frame, h=1, n_windows=ORIGINS, refit=True)


def with_exog(ret: Floats) -> None:
    lagged = np.column_stack([np.roll(ret, 2), np.roll(ret, 3)])
    StateSpace(ret[3:], lagged[3:], order=(1, 0, 1)).fit()


def with_season(ret: Floats) -> None:
    StateSpace(ret, order=(1, 0, 1), seasonal_order=(1, 0, 1, 5)).fit()


def timed(fit: Callable[[Floats], Any], returns: Floats, each: int = 1) -> float:
    """CPU milliseconds for a fit."""
    fit(returns[0][:200])
    start = time.process_time()
    for ret in returns:
        fit(ret)
    return (time.process_time() - start) * 1000 / len(returns) / each


def automatic(ret: Floats) -> dict[str, Any]:
    return estimates(AutoARIMA().fit(log_price(ret)).model_)


PEERS = {"rustima": by_rustima, "statsforecast": by_statsforecast, "statsmodels": by_statsmodels}


def all_fits(returns: Floats) -> dict[str, dict[str, list[dict[str, Any]]]]:
    """Each peer's estimates, by the work."""
    found = {
        f"ARIMA({k},1,{k})": {
            name: [fit(k, ret) for ret in returns[:count]] for name, fit in PEERS.items()
        }
        for k, count in ((1, len(returns)), (2, 160))
    }
    return found | {"automatic ARIMA": {"statsforecast": [automatic(r) for r in returns[:100]]}}


def all_times(returns: Floats, *works: str) -> dict[str, dict[str, float]]:
    """Each peer's time, by the work. The slower it is, the fewer series it gets."""
    counts = {"rustima": len(returns), "statsforecast": 40, "statsmodels": 10}
    plans: dict[str, dict[str, Any]] = {
        f"ARIMA({k},1,{k})": {name: (partial(fit, k), counts[name]) for name, fit in PEERS.items()}
        for k in (1, 2)
    }
    plans |= {
        "automatic ARIMA": {
            "rustima": (lambda r: rustima.auto_arima(log_price(r), trend="c"), 20),
            "statsforecast": (automatic, 10),
            "pmdarima": (lambda r: pmdarima.auto_arima(log_price(r)), 2),
        },
        "ARIMA(1,1,1), each origin": {"statsforecast": (cross_validate, 2, ORIGINS)},
        "ARIMAX(1,1,1), two regressors": {"statsmodels": (with_exog, 10)},
        "SARIMA(1,1,1)(1,0,1)[5]": {"statsmodels": (with_season, 6)},
    }
    return {
        work: {
            name: timed(fit, returns[:count], *each)
            for name, (fit, count, *each) in plans[work].items()
        }
        for work in works
    }


if __name__ == "__main__":
    job, file, *works = sys.argv[1:]
    jobs: dict[str, Callable[..., Any]] = {"fits": all_fits, "times": all_times}
    json.dump(jobs[job](100 * np.load(file), *works), sys.stdout, default=float)
