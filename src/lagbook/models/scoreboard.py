"""From the sums of errors to the rows of the scoreboard, with their verdicts."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np

from lagbook.concerns import listed
from lagbook.errors import InputError
from lagbook.formula import parse
from lagbook.formula.overlap import overlap
from lagbook.models.base import Bools, Floats, Ints
from lagbook.models.grouping import groups, joined, picked, totals
from lagbook.models.scoring import BAND_SUMS, DAY_SUM, POOLED_ROW, REGIMES, TICKER_ROW, WIDEST
from lagbook.models.tables import Table
from lagbook.models.verdict import UNDECIDED, judge, loss_moments, moments
from lagbook.variables import BUILT_IN, Catalogue
from lagbook.wording import counted

POOLED = -1
"""The `series` of a pooled row."""
PARTLY_KNOWN = "Part of this target is known beforehand, so beating naive shows no skill."


def scoreboard(
    by_ticker: Table,
    by_day: Table,
    quantities: Sequence[str],
    tickers: Sequence[str],
    variables: Catalogue = BUILT_IN,
) -> Table:
    """Each ticker's rows and then the pooled ones. `quantities` has each model's."""
    steady = picked(by_ticker, ~by_ticker["bounces"])
    own, members = _added_up(by_ticker, TICKER_ROW), _added_up(steady, TICKER_ROW)
    with np.errstate(all="ignore"):
        own |= {
            "weight": own["n"],
            "days": own["n"],
            "tickers": np.ones_like(own["n"]),
            "median_ratio": np.full(len(own["n"]), np.nan),
            "bouncing": np.minimum(own["bounces"], 1),
            "wide": np.zeros_like(own["n"]),
            "moments": moments(own["n"], own).T,
        }
        pooled = _pooled(_added_up(steady, POOLED_ROW), by_day, members, own)
        sums = joined([{name: own[name] for name in pooled}, pooled])
        board = _measures(sums)
        board |= _verdicts(board, sums, np.unique(quantities, return_inverse=True)[1])
        _withhold_for_bounces(board)
        _remark_on_pools(board, sums["wide"])
        _withhold_for_few(board, members, tickers)
        _withhold_for_overlap(board, [_overlap_of(name, variables) for name in quantities])
    return board


def calibration(by_ticker: Table) -> Table:
    """For each pooled row and regime, the number of bands and of those that held."""
    pooled = _added_up(picked(by_ticker, ~by_ticker["bounces"]), POOLED_ROW)
    rows = joined(
        [
            {key: pooled[key] for key in POOLED_ROW}
            | {"regime": np.full(len(pooled["n"]), regime, object)}
            | {count: pooled[f"{regime}_{count}"] for count in ("n", "in80", "in95")}
            for regime in REGIMES
        ]
    )
    return picked(rows, rows["n"] > 0)


def _added_up(sums: Table, keys: Sequence[str]) -> Table:
    """The totals of each row. Of its bands, only the version with the newest score counts."""
    parts = totals(sums, [*keys, "version"])
    row = groups(parts, keys)[1]
    order = np.lexsort([parts["version"], parts["last_target"], _banded(parts, "n") > 0, row])
    is_newest = np.zeros(len(row), bool)
    is_newest[order[np.diff(row[order], append=-1) != 0]] = True
    return totals(parts | {name: parts[name] * is_newest for name in (*BAND_SUMS, "version")}, keys)


def _banded(sums: Table, count: str) -> Ints:
    return np.sum([sums[f"{regime}_{count}"] for regime in REGIMES], axis=0)


def _pooled(counts: Table, by_day: Table, members: Table, own: Table) -> Table:
    """A row takes the days' weighted errors if some ticker's are far above the median one's."""
    by_day = totals(by_day, DAY_SUM)
    dates, parts = _offsets(by_day), _offsets(members)
    each = [slice(*ends) for ends in pairwise(parts)]
    naive_mse = members["naive_squared"] / members["n"]
    ratio = np.sqrt(members["squared"] / members["naive_squared"])
    wide = np.array([(_capped(naive_mse[rows]) < 1).sum() for rows in each], int)

    plain, weighted = counts | {"weight": counts["n"]}, totals(by_day, POOLED_ROW)
    errors = {
        name: np.where(wide > 0, weighted[name], plain[name])
        for name in ("weight", "squared", "naive_squared", "absolute")
    }
    loss = np.where(np.repeat(wide > 0, np.diff(dates)), by_day["loss"], by_day["plain_loss"])
    bouncing = totals({name: own[name] for name in (*POOLED_ROW, "bouncing")}, POOLED_ROW)
    return (
        counts
        | errors
        | {
            "series": np.full(len(each), POOLED),
            "days": np.maximum.reduceat(members["n"], parts[:-1]),
            "tickers": np.diff(parts),
            "median_ratio": np.array([_median(ratio[rows]) for rows in each]),
            "bouncing": bouncing["bouncing"][np.isin(_row_codes(bouncing), _row_codes(counts))],
            "wide": wide,
            "moments": loss_moments(loss, dates, counts["horizon"]).T,
        }
    )


def _row_codes(table: Table) -> Ints:
    """A number for each pooled row that is the same in every table."""
    return (table["model"].astype(np.int64) << 32) + 2 * table["horizon"] + table["is_live"]


def _offsets(table: Table) -> Ints:
    """Where each pooled row's part of a sorted table begins, and where the last one ends."""
    starts = np.flatnonzero(np.diff(_row_codes(table), prepend=-1))
    return np.append(starts, len(table["model"]))


def _median(values: Floats) -> float:
    finite = values[np.isfinite(values)]
    return float(np.median(finite)) if len(finite) else np.nan


def _measures(sums: Table) -> Table:
    banded = _banded(sums, "n")
    kept = (*TICKER_ROW, "n", "days", "tickers", "median_ratio", "bouncing", "version")
    return {name: sums[name] for name in kept} | {
        "mse": sums["squared"] / sums["weight"],
        "naive_mse": sums["naive_squared"] / sums["weight"],
        "mae": sums["absolute"] / sums["weight"],
        "hit_rate": sums["hits"] / sums["calls"],
        "cover80": _banded(sums, "in80") / banded,
        "cover95": _banded(sums, "in95") / banded,
        "winkler80": sums["winkler80"] / banded,
        "winkler95": sums["winkler95"] / banded,
        "remark": np.full(len(banded), "", object),
    }


def _verdicts(board: Table, sums: Table, quantity_of: Ints) -> Table:
    """Each quantity is a family of its own: skill at volume must not help a return model in."""
    asked = {
        "horizon": board["horizon"],
        "pooled": board["series"] == POOLED,
        "naive_mse": board["naive_mse"],
        "n": sums["weight"],
    }
    quantity = quantity_of[board["model"]]
    families = [np.flatnonzero(quantity == each) for each in range(quantity_of.max() + 1)]
    judged = joined([judge(picked(asked, rows), *sums["moments"][rows].T) for rows in families])
    return picked(judged, np.argsort(np.concatenate(families)))


def _withhold_for_bounces(board: Table) -> None:
    bounces = (board["bouncing"] > 0) & (board["series"] != POOLED)
    board["verdict"][bounces & (board["verdict"] == "better")] = UNDECIDED
    board["remark"][bounces] = (
        "The price bounces between ticks, which can be forecast but not traded."
    )


def _overlap_of(quantity: str, variables: Catalogue) -> int:
    if not quantity:
        return 0
    formula = parse(f"{quantity} ~ 1")
    with suppress(InputError):  # its feature file may be broken or gone
        formula = formula.bind(variables)
    return overlap(formula.target.node)


def _withhold_for_overlap(board: Table, longest: Sequence[int]) -> None:
    """The yardstick sees only the target's own values, and so not which part of it has passed."""
    known = board["horizon"] <= np.array(longest, int)[board["model"]]
    beats_naive = known & (board["mse"] < board["naive_mse"])
    board["verdict"][beats_naive] = UNDECIDED
    board["remark"][beats_naive] = PARTLY_KNOWN


def _remark_on_pools(board: Table, wide: Ints) -> None:
    for row in np.flatnonzero(board["series"] == POOLED):
        said = []
        if bouncing := board["bouncing"][row]:
            tickers = counted(bouncing, "ticker")
            said.append(f"Leaves out the days on which {tickers} bounced between ticks.")
        if wide[row]:
            tickers = counted(wide[row], "ticker")
            said.append(f"Weighted, since {tickers} moved over {WIDEST} times the median one.")
        board["remark"][row] = " ".join(said)


def _withhold_for_few(board: Table, members: Table, tickers: Sequence[str]) -> None:
    """A pooled verdict stands only if it holds without the few tickers that favour it most."""
    parts = _offsets(members)
    for number, row in enumerate(np.flatnonzero(board["series"] == POOLED)):
        if board["verdict"][row] == UNDECIDED or board["tickers"][row] == 1:
            continue
        own = picked(members, np.arange(parts[number], parts[number + 1]))
        wins = board["verdict"][row] == "better"
        weight = _capped(own["naive_squared"] / own["n"])
        gain = weight * own["loss"] * (-1 if wins else 1)
        few, rest = np.split(np.argsort(-gain, kind="stable"), [handful(len(gain))])
        margin = board["ratio_high"][row] ** 2 - board["mse"][row] / board["naive_mse"][row]
        if not gain[rest].sum() > margin * (weight * own["naive_squared"])[rest].sum():
            names = listed([tickers[series] for series in own["series"][few]])
            said = f"The {'gain' if wins else 'loss'} is not clear without {names}."
            board["verdict"][row] = UNDECIDED
            board["remark"][row] = f"{said} {board['remark'][row]}".strip()


def handful(tickers: int) -> int:
    """One in twenty, and of fewer than a hundred a quarter, up to five."""
    return max(-(-tickers // 20), min(tickers // 4, 5))


def _capped(naive_mse: Floats) -> Floats:
    most = WIDEST**2 * np.median(naive_mse)
    too_wide: Bools = (naive_mse > most) & (most > 0)
    return np.where(too_wide, most / naive_mse, 1)
