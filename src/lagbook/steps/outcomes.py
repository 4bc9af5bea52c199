"""Finding what happened on the target days of the forecasts that have come due."""

from collections.abc import Collection, Sequence
from datetime import date

import numpy as np

from lagbook.engine.actuals import BASES, actuals, formula_of, reads_one_bar
from lagbook.engine.inputs import StoredInputs
from lagbook.errors import InputError
from lagbook.formula import Formula
from lagbook.models.grouping import picked
from lagbook.models.tables import Table
from lagbook.store import outcomes
from lagbook.store.connection import Connection
from lagbook.store.design import Rows
from lagbook.store.ledger import as_date

TICKERS_AT_ONCE = 500


class _RecentInputs(StoredInputs):
    """Gives the bars from a day on, which is all that a quantity of one bar needs."""

    since = date.min

    def rows(self, tickers: Sequence[str], names: Collection[str]) -> Rows:
        return outcomes.recent_rows(self._con, tickers, sorted(names), self.since)


def update_outcomes(con: Connection) -> None:
    """Make them again wherever the ledger or its inputs have changed. Use it in a transaction."""
    quantities = outcomes.renew_returns(con)
    inputs = _RecentInputs(con)
    for quantity in quantities:
        try:
            formula = formula_of(inputs, quantity)
        except InputError:  # an old spec's variable is gone
            continue
        tickers = sorted(inputs.members)
        if len((due := outcomes.due(con, quantity, tickers))["series"]):
            is_local = reads_one_bar(formula, inputs)
            inputs.since = as_date(due["target"].min()) if is_local else date.min
            outcomes.add(con, quantity, tickers, _evaluated(inputs, formula, tickers, due))
            _rebase(con, inputs, formula, quantity, tickers)
    outcomes.finish(con)


def _rebase(
    con: Connection, inputs: StoredInputs, formula: Formula, quantity: str, tickers: list[str]
) -> None:
    """A forecast of a level is scored as if no split or dividend had followed it."""
    bases = [basis for basis, names in BASES.items() if formula.reads.intersection(names)]
    due = outcomes.rescaled_since(con, quantity, tickers, bases)
    if not len(due["series"]):
        return
    # Each ticker's first set of factors is evaluated in one round, its second in the next.
    sets, which = np.unique(
        np.column_stack([due["series"], *(due[basis] for basis in bases)]),
        axis=0,
        return_inverse=True,
    )
    rounds = np.arange(len(sets)) - np.searchsorted(sets[:, 0], sets[:, 0])
    for number in range(rounds.max() + 1):
        part = picked(due, rounds[which.ravel()] == number)
        outcomes.add(con, quantity, tickers, _evaluated(inputs, formula, tickers, part, bases))


def _evaluated(
    inputs: StoredInputs,
    formula: Formula,
    tickers: list[str],
    due: Table,
    bases: Sequence[str] = (),
) -> Table:
    """The rows of `due` that have an actual, with it. A ticker's rows share their factors."""
    numbers, first, series = np.unique(due["series"], return_index=True, return_inverse=True)
    actual = np.empty(len(series))
    for start in range(0, len(numbers), TICKERS_AT_ONCE):
        chunk = slice(start, start + TICKERS_AT_ONCE)
        own = (series >= chunk.start) & (series < chunk.stop)
        names = [tickers[number] for number in numbers[chunk]]
        factors = {basis: due[basis][first[chunk]] for basis in bases}
        days = due["target"][own].astype(np.int64)
        actual[own] = actuals(inputs, formula, names, series[own] - start, days, factors)
    keys = {name: values for name, values in due.items() if name not in BASES}
    return picked(keys | {"actual": actual}, np.isfinite(actual))
