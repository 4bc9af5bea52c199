"""A workspace to test with, and made-up prices."""

import contextlib
import io
import json
import logging
import subprocess
import sys
from functools import cache
from types import SimpleNamespace
from unittest import mock

import exchange_calendars
import numpy as np
import pandas as pd

import lagbook
from lagbook.cli import main
from tests.shared import SAMPLE

QUICK = 'backtest = 20\n[models.ar]\nkind = "ar"\norder = 1\n'
LEDGER = "select * exclude (run_id) from forecasts order by ticker, model, spec, origin, horizon"


class Book:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.published = root / "lagbook.duckdb"

    def settings(self, text):
        (self.root / "lagbook.toml").write_text(text, encoding="utf-8")
        return self

    def from_frame(self, prices, settings=QUICK):
        """Make a file of these prices the source."""
        prices.to_csv(self.root / "prices.csv", index=False)
        return self.settings(f'source = "files"\nfiles = ["prices.csv"]\n{settings}')

    def load(self, prices, name="import.csv", *options):
        prices.to_csv(self.root / name, index=False)
        done = self.cli("import", str(self.root / name), *options)
        assert done.returncode in (0, 3), done.stderr
        return done

    def run(self, **options):
        return lagbook.run(self.root, **options)

    def query(self, sql, *parameters):
        return lagbook.query(sql, self.root, parameters)

    def value(self, sql, *parameters):
        return self.query(sql, *parameters).iloc[0, 0]

    def returns(self, ticker):
        frame = self.query("select date, ret from features where ticker = ? order by date", ticker)
        return frame.set_index("date")["ret"]

    def command(self, *arguments):
        return [sys.executable, "-m", "lagbook", "-C", str(self.root), *arguments]

    def process(self, *arguments, **options):
        """The command, in a process of its own."""
        return subprocess.run(
            self.command(*arguments), capture_output=True, text=True, timeout=300, **options
        )

    def cli(self, *arguments):
        """The command, in this process."""
        out, err, log = io.StringIO(), io.StringIO(), logging.getLogger("lagbook")
        with (
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            mock.patch.object(sys, "argv", ["lagbook", "-C", str(self.root), *arguments]),
            mock.patch.object(log, "handlers", []),
        ):
            try:
                main()
            except SystemExit as end:
                code = end.code
        return SimpleNamespace(returncode=code, stdout=out.getvalue(), stderr=err.getvalue())

    def regress(self, *arguments):
        done = self.cli("regress", *arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@cache
def _trading_days(calendar):
    return exchange_calendars.get_calendar(calendar, start="2010-01-01", end="2025-12-31").sessions


def trading_days(count, end="2024-06-28", calendar="XNYS"):
    days = _trading_days(calendar)
    return days[days <= end][-count:]


def walk(ticker, days, seed=0, ret=None):
    """Bars of a random walk, or of the given returns."""
    days = trading_days(days) if isinstance(days, int) else days
    rng = np.random.default_rng([seed, *ticker.encode()])
    noise = rng.normal(0, 0.01, (4, len(days)))
    close = 100 * np.exp(np.cumsum(noise[0] if ret is None else ret))
    first = close * np.exp(noise[1] / 2)
    return pd.DataFrame(
        {
            "ticker": ticker,
            "date": days,
            "open": first,
            "high": np.maximum(first, close) * np.exp(np.abs(noise[2]) / 2),
            "low": np.minimum(first, close) * np.exp(-np.abs(noise[3]) / 2),
            "close": close,
            "adj_close": close,
            "volume": np.round(1e6 * rng.lognormal(0, 0.2, len(days))),
        }
    )


def market(tickers, days, seed=0):
    return pd.concat([walk(ticker, days, seed) for ticker in tickers], ignore_index=True)


PRICES = ["open", "high", "low", "close", "adj_close"]


def log_returns(bars):
    return np.log(bars.set_index("date")["adj_close"]).diff()


@cache
def _sample():
    frame = pd.read_csv(SAMPLE, parse_dates=["Date"])
    return frame.rename(columns=lambda name: name.lower().replace(" ", "_"))


def sample(*tickers):
    frame = _sample()
    return (
        frame[frame.ticker.isin(tickers or frame.ticker)]
        .sort_values(["ticker", "date"])
        .reset_index(drop=True)
    )
