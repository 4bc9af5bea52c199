"""ARIMA's speed and quality beside its peers': `python -m benchmarks.arima`.

The optimiser is tuned on the S&P 500 file's even-numbered tickers, so this takes the odd-numbered
ones. Each gives two series, its first and its last 1,260 returns: a calm period and a wild one.

Every time is measured anew. The peers' estimates take minutes and do not change, so the first run
keeps them in benchmarks/results/. Name rows, as in `python -m benchmarks.arima "ARIMA(1,1,1)"`, to
time those alone and leave out the table of quality.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from statsmodels.tsa.arima.model import ARIMA

import lagbook
from benchmarks.bands_data import STOCKS
from lagbook.models.arima import Arima
from lagbook.models.base import Floats, Origins, Panel
from tests.shared import ROOT

ROWS, ORIGINS = 1260, 250
FIXED_ORDERS = ("ARIMA(1,1,1)", "ARIMA(2,1,2)")
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
WORK: dict[str, Callable[..., Any]] = {
    "ARIMA(1,1,1)": partial(lagbook.fit, order=[1, 1, 1]),
    "ARIMA(2,1,2)": partial(lagbook.fit, order=[2, 1, 2]),
    "automatic ARIMA": partial(lagbook.fit, order="auto"),
    "ARIMA(1,1,1), each origin": partial(lagbook.backtest, origins=ORIGINS, horizons=[1]),
    "ARIMAX(1,1,1), two regressors": partial(lagbook.fit, exog="lag(ret, 2) + lag(ret, 3)"),
    "SARIMA(1,1,1)(1,0,1)[5]": partial(lagbook.fit, seasonal=[1, 0, 1, 5]),
}


def held_out(rows: int) -> pd.DataFrame:
    """Series of `rows` prices, whose names sort in the order in which they come."""
    bars = duckdb.read_parquet(str(STOCKS))
    stocks = bars.select("ticker, date, adj_close").order("ticker, date").df().dropna()
    long = [stock for _, stock in stocks.groupby("ticker") if len(stock) > ROWS][1::2]
    parts = [part for s in long if len(s) > 2 * ROWS for part in (s[:rows], s[-rows:])]
    return pd.concat(part.assign(ticker=f"S{i:03}") for i, part in enumerate(parts))


def returns_of(prices: pd.DataFrame) -> Floats:
    return np.diff(np.log(prices.adj_close.to_numpy()).reshape(prices.ticker.nunique(), -1))


def run_peers(job: str, returns: Floats, *works: str) -> dict[str, dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        np.save(file := Path(folder) / "returns.npy", returns)
        command = [ROOT / ".venv-peers/bin/python", "-m", "benchmarks.arima_peers", job, file]
        command += works
        done = subprocess.run(
            command, cwd=ROOT, env=os.environ | ONE_THREAD, capture_output=True, text=True
        )
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return json.loads(done.stdout)


def loglik(series: Floats, fit: dict[str, Any]) -> float:
    """statsmodels' exact likelihood of a differenced series, at estimates made in percent."""
    p, _, q = fit["order"]
    model = ARIMA(
        100 * series - (fit["mean"] or 0), order=(p, 0, q), trend="n", concentrate_scale=True
    )
    try:
        return model.loglike(np.array(fit["arma"])) + len(series) * np.log(100)
    except np.linalg.LinAlgError:  # an AR root on the unit circle
        return np.nan


def scored_peers(returns: Floats) -> dict[str, dict[str, Any]]:
    """The peers' log-likelihoods for each fixed order, and their estimates for the automatic one."""
    peers = b"".join(
        (ROOT / "benchmarks" / f).read_bytes() for f in ("peers.txt", "arima_peers.py")
    )
    key = hashlib.sha256(returns.astype(np.float32).tobytes() + peers).hexdigest()[:16]
    kept = ROOT / f"benchmarks/results/arima_peers_{key}.json"
    if not kept.exists():
        found = run_peers("fits", returns)
        for work in FIXED_ORDERS:
            for name, fits in found[work].items():
                found[work][name] = list(map(loglik, returns, fits))
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(found))
    return json.loads(kept.read_text())


def aicc(loglik: float, terms: int, n: int) -> float:
    return -2 * loglik + 2 * (terms + 1) * n / (n - terms - 2)


def share(good: Iterable[bool]) -> str:
    marks = list(good)
    return f"{np.mean(marks):.1%} of {len(marks)}"


def maxima(ours: Any, theirs: dict[str, Any]) -> tuple[str, str]:
    """How often we, and rustima, reach the better of statsmodels' and statsforecast's maxima."""
    bar = np.fmax(theirs["statsmodels"], theirs["statsforecast"]) - 0.01
    return share(ours.fits.loglik[: len(bar)] > bar), share(theirs["rustima"] > bar)


def orders(returns: Floats, ours: Any, fits: list[dict[str, Any]]) -> str:
    """How often our AICc is no worse than statsforecast's, where both choose the same d."""
    terms = ours.coefficients.groupby("ticker").size()
    good = []
    for ret, fit, own, k in zip(
        returns,
        fits,
        ours.fits.itertuples(),
        terms.reindex(ours.fits.ticker, fill_value=0),
        strict=False,
    ):
        d = fit["order"][1]
        if own.note.split(",")[1] == str(d):
            series = np.diff(np.r_[0, ret.cumsum()], d)[-own.n :]
            size = len(fit["arma"]) + (fit["mean"] is not None)
            good.append(aicc(own.loglik, k, own.n) < aicc(loglik(series, fit), size, own.n) + 0.01)
    return share(good)


def warm_starts(returns: Floats, k: int) -> str:
    """How often a backtest's fit is as good as a fresh one. Origins ten rows apart are fresh."""
    offsets = np.arange(len(returns) + 1) * returns.shape[1]
    panel = Panel(offsets, returns.ravel(), np.exp(returns.cumsum(axis=1)).ravel())
    rows = (offsets[1:, None] - np.arange(ORIGINS, 0, -1)).ravel()
    compared = np.arange(len(rows)) % 10 == 9
    model, horizons = Arima(order=(k, 1, k), window=ROWS), np.array([1])
    warm = model.fit(panel, Origins(rows, compared), horizons).loglik
    fresh = model.fit(panel, Origins(rows[compared], compared[compared]), horizons).loglik
    assert warm is not None and fresh is not None
    return share(warm > fresh - 0.01)


def table(*rows: Iterable[object]) -> None:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    print(lines[0], "|---" * (lines[0].count("|") - 1) + "|", *lines[1:], "", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {'; '.join(WORK)}")
    named = parser.parse_args().rows
    if unknown := set(named) - set(WORK):
        parser.error(f"there is no row named {unknown.pop()}")
    prices, longer = held_out(ROWS + 1), held_out(ROWS + ORIGINS)
    ours = print_speed(prices, longer, named or list(WORK))
    if not named:
        print_quality(returns_of(prices), returns_of(longer), ours)


def print_speed(prices: pd.DataFrame, longer: pd.DataFrame, works: list[str]) -> dict[str, Any]:
    """Returns lagbook's results for each work."""
    returns = returns_of(prices)
    peer_times = run_peers("times", returns, *works)
    ours, speed = {}, []
    for work in works:
        call = WORK[work]
        frame, each = (longer, ORIGINS) if call.func is lagbook.backtest else (prices, 1)
        call(frame[frame.ticker < "S002"], kind="arima", window=ROWS)
        times = []
        for _ in range(3):
            start = time.process_time()
            ours[work] = call(frame, kind="arima", window=ROWS)
            times.append(time.process_time() - start)
        ms = np.median(times) * 1000 / len(returns) / each
        theirs = peer_times[work]
        listed = ", ".join(f"{name} {value:,.1f}" for name, value in theirs.items())
        speed.append((work, f"{ms:.3g}", listed, f"{min(theirs.values()) / ms:,.1f}×"))

    print(f"CPU ms per series of {ROWS:,} returns; lagbook fits {len(returns)} series.\n")
    table(("work", "lagbook", "peers", "fastest peer / lagbook"), *speed)
    return ours


def print_quality(returns: Floats, longer: Floats, ours: dict[str, Any]) -> None:
    peers = scored_peers(returns)
    automatic = peers["automatic ARIMA"]["statsforecast"]
    table(
        ("within 0.01, or better", "lagbook", "rustima"),
        *(
            (
                f"{work}: the better of statsmodels' and statsforecast's log-likelihood",
                *maxima(ours[work], peers[work]),
            )
            for work in FIXED_ORDERS
        ),
        (
            "automatic ARIMA: statsforecast's AICc",
            orders(returns, ours["automatic ARIMA"], automatic),
            "",
        ),
        *(
            (
                f"ARIMA({k},1,{k}) in a backtest: a fresh fit",
                warm_starts(longer[:100], k),
                "",
            )
            for k in (1, 2)
        ),
    )


if __name__ == "__main__":
    main()
