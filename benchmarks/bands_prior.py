"""Estimate the bands' shipped prior on bars before 2019: `python -m benchmarks.bands_prior`."""

import json
import re

import numpy as np

from benchmarks.bands_data import STOCKS, in_groups, load, without
from lagbook.models.bands import History, fit
from lagbook.models.bands.features import NAMES, RANGE, VOLUME, Market
from tests.shared import SAMPLE

HORIZONS = np.array([1, 5, 20, 60])
ROWS = 100_000


def estimate(histories: list[History], kind: int) -> dict[str, list[float]]:
    """One kind's coefficients and symmetric ends, on large, small and one-ticker workspaces."""
    parts = []
    for history in histories:
        chosen = fit.thinning_draw(history.day, history.ret) < ROWS / len(history.day)
        for size in (1, 5, 1000):
            market = Market(in_groups(without(history, ~kind), size))
            rows = np.flatnonzero(chosen & market.informative & (market.kind == kind))
            parts.append(fit.examples(market, rows, HORIZONS))
    columns = []
    for horizon, tables in zip(HORIZONS, zip(*parts, strict=True), strict=True):
        x, y = np.hstack([t.x for t in tables], dtype=float), np.hstack([t.y for t in tables])
        x, y = x[:, ~np.isnan(y)], y[~np.isnan(y)]
        b = fit.regress(x, y, np.zeros(len(x)), fit.RIDGE * horizon, steps=15)
        columns.append([*b, *np.quantile(np.abs(y) / fit.expected(b @ x), [0.8, 0.95])])
    return dict(zip((*NAMES, "end80", "end95"), np.round(columns, 3).T.tolist(), strict=True))


def prior(before: str) -> str:
    """The text of prior.json, with each row of numbers on one line."""
    histories = [load(path, before) for path in (STOCKS, SAMPLE)]
    tables = {kind: estimate(histories, kind) for kind in (0, RANGE, VOLUME, RANGE | VOLUME)}
    text = json.dumps({"horizons": HORIZONS.tolist()} | tables, indent=2)
    return re.sub(r"\[[^]]*]", lambda row: json.dumps(json.loads(row[0])), text) + "\n"


if __name__ == "__main__":
    fit.PRIOR.write_text(prior("2019-01-01"))
