"""The bands against GJR-GARCH-t, EWMA and constant variance, walk-forward, as Markdown tables."""

import argparse
import itertools
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from arch import arch_model
from scipy.special import ndtri, stdtrit

from benchmarks.bands_data import MARKETS, STOCKS, in_groups, load, without
from lagbook.models.bands import History, bands
from lagbook.models.bands.features import RANGE, VOLUME
from lagbook.models.bands.fit import TAILS
from lagbook.models.base import Floats, Ints

HORIZONS = np.array([1, 5])
WARM_UP = 500
"""Returns that a ticker needs before 1 January for that year to be scored."""
GARCH = "GJR-GARCH-t"


def years(day: Ints) -> Ints:
    return day.astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970


def ahead(ret: Floats) -> Floats:
    """(rows, horizons) the return that follows each row of one ticker."""
    return np.column_stack([pd.Series(ret).rolling(h).sum().shift(-h) for h in HORIZONS])


def garch(ret: Floats, start: int) -> Floats:
    """Fit on ret[:start], and give (origins from start, horizons, 4) bands.

    The variance of an h-day return is the sum of the daily forecasts. Its shape is not Student's t,
    so its standardised quantiles come from paths simulated with the fitted parameters.
    """
    model = arch_model(100 * ret, p=1, o=1, q=1, dist="t", rescale=False)
    fitted = model.fit(last_obs=start, disp="off", show_warning=False)
    mean, omega, alpha, gamma, beta, nu = fitted.params
    daily = fitted.forecast(horizon=HORIZONS[-1], start=start).residual_variance.to_numpy()
    unit = np.sqrt((nu - 2) / nu)
    variance = expected = np.nanmedian(fitted.conditional_volatility) ** 2
    total, spread, shapes = 0.0, 0.0, []
    for draw in unit * np.random.default_rng(0).standard_t(nu, (HORIZONS[-1], 20_000)):
        shock = np.sqrt(variance) * draw
        total, spread = total + shock, spread + expected
        shapes.append(np.quantile(total, TAILS) / np.sqrt(spread))
        variance = omega + (alpha + gamma * (shock < 0)) * shock**2 + beta * variance
        expected = omega + (alpha + gamma / 2 + beta) * expected
    shapes[0] = unit * stdtrit(nu, TAILS)
    scale = np.sqrt(daily.cumsum(axis=1))[:, HORIZONS - 1, None]
    return (mean * HORIZONS[:, None] + scale * np.array(shapes)[HORIZONS - 1]) / 100


def ewma(ret: Floats, start: int) -> Floats:
    """RiskMetrics' scale, with the quantiles of the scaled returns complete before `start`."""
    scale = np.sqrt(pd.Series(ret**2).ewm(alpha=0.06, min_periods=20).mean().to_numpy())[:, None]
    scaled = ahead(ret[:start]) / np.where(scale > 0, scale, np.nan)[:start]
    return scale[start:, :, None] * np.nanquantile(scaled, TAILS, axis=0).T


def constant(ret: Floats, start: int) -> Floats:
    """A normal band from the variance of the last 1,000 returns."""
    scale = pd.Series(ret).rolling(1000, min_periods=2).std().to_numpy()[start:]
    return scale[:, None, None] * np.sqrt(HORIZONS)[:, None] * ndtri(TAILS)


PEERS = {GARCH: garch, "EWMA, empirical quantiles": ewma, "constant variance": constant}


def walk(history: History, first_year: int) -> tuple[Ints, Floats, dict[str, Floats]]:
    """The rows scored, the returns that followed them, and the peers' bands, refitted yearly."""
    rows, actual, made = [], [], {name: [] for name in PEERS}
    for first, last in itertools.pairwise(history.offsets):
        own = first + np.flatnonzero(~np.isnan(history.ret[first:last]))
        ret, year = history.ret[own], years(history.day[own])
        followed = ahead(history.ret[first:last])[own - first]
        for scored in np.unique(year[year >= first_year]):
            start, stop = np.searchsorted(year, [scored, scored + 1])
            if start >= WARM_UP and np.mean(ret[:start] == 0) < 0.5:  # else GARCH's fit diverges
                rows.append(own[start:stop])
                actual.append(followed[start:stop])
                for name, peer in PEERS.items():
                    made[name].append(peer(ret[:stop], start))
    if not rows:
        raise SystemExit(f"No ticker has {WARM_UP} returns before a year from {first_year} on.")
    peers = {name: np.concatenate(parts) for name, parts in made.items()}
    return np.concatenate(rows), np.concatenate(actual), peers


def score(actual: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """(origins, 2) Winkler scores and hits, at 80% and 95%."""
    low, high = offsets[:, ::2], offsets[:, 1::2]
    miss = np.maximum(low - actual[:, None], 0) + np.maximum(actual[:, None] - high, 0)
    return high - low + miss / TAILS[::2], miss == 0


def table(header: list[str], lines: list[list[str]]) -> None:
    print("\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *lines]))
    print()


def compare(path: Path, first_year: int, before: str) -> None:
    history = load(path, before)
    rows, actual, peers = walk(history, first_year)
    variants = {
        "lagbook": history,
        "lagbook, closes only": without(history, RANGE | VOLUME),
        "lagbook, no peers": in_groups(history, 1),
    }
    made = {name: bands(bars, rows, HORIZONS).offsets for name, bars in variants.items()} | peers
    usable = np.all([np.isfinite(offsets).all(axis=(1, 2)) for offsets in made.values()], axis=0)
    year = years(history.day[rows])
    overall = {name: [name] for name in made}
    yearly = {each: [str(each)] for each in np.unique(year)}
    for h in range(len(HORIZONS)):
        due = usable & ~np.isnan(actual[:, h])
        scores = {name: score(actual[due, h], offsets[due, h]) for name, offsets in made.items()}
        reference = scores[GARCH][0]
        for lines, key, name, at in [
            *((overall, name, name, slice(None)) for name in made),
            *((yearly, each, "lagbook", year[due] == each) for each in yearly),
        ]:
            winkler, hit = (values[at].mean(axis=0) for values in scores[name])
            lines[key] += [f"{ratio:.3f}" for ratio in winkler / reference[at].mean(axis=0)]
            lines[key].append("{:.1f}, {:.1f}".format(*100 * hit))
    tickers = len(np.unique(np.searchsorted(history.offsets, rows, side="right")))
    dates = history.day[rows].astype("datetime64[D]")
    print(f"### {path.name}\n")
    print(f"{tickers} tickers, {usable.sum():,} origins, {dates.min()} to {dates.max()}.\n")
    columns = [f"{h}-day {what}" for h in HORIZONS for what in ("80%", "95%", "coverage")]
    table(["band", *columns], list(overall.values()))
    table(["lagbook in", *columns], list(yearly.values()))


def speed(history: History) -> None:
    """CPU time and peak memory beyond the input, on the workspace and on ten copies of it."""
    lines = []
    for copies, origins in itertools.product((1, 10), (1, 250)):
        offsets, *columns = vars(history).values()
        offsets = np.append(0, np.tile(np.diff(offsets), copies).cumsum())
        bars = History(offsets, *(np.tile(column, copies) for column in columns))
        rows = np.concatenate([np.arange(*ends)[-origins:] for ends in itertools.pairwise(offsets)])
        started = time.process_time()
        bands(bars, rows, HORIZONS)
        seconds = time.process_time() - started
        tracemalloc.start()
        bands(bars, rows, HORIZONS)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        counts = (len(offsets) - 1, offsets[-1], origins)
        lines.append([*(f"{count:,}" for count in counts), f"{seconds:.2f}", f"{peak:.0f}"])
    print("### Speed\n")
    table(["tickers", "bars", "origins each", "CPU seconds", "peak MB"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="Parquet bars to score instead")
    parser.add_argument("--first-year", type=int, default=2019)
    parser.add_argument("--before", default="9999-01-01", help="read no bar from this date on")
    args = parser.parse_args()
    for path in (
        [args.file] if args.file else [STOCKS, MARKETS / "recent_adjusted_2014_2026.parquet"]
    ):
        compare(path, args.first_year, args.before)
    if not args.file:
        speed(load(STOCKS, args.before))


if __name__ == "__main__":
    main()
