"""Picking, joining and adding up the rows of a table of arrays."""

from collections.abc import Sequence

import numpy as np

from lagbook.models.base import Bools, Ints
from lagbook.models.tables import Table


def totals(table: Table, keys: Sequence[str]) -> Table:
    """One row for each combination of the keys, in their order, with the other columns added up.

    `last_target` takes the greatest value instead.
    """
    code = code_of(table, keys)
    if (code[1:] < code[:-1]).any():
        runs = _reduced(table, keys, code)
        code = code_of(runs, keys)
        order = np.argsort(code, kind="stable")
        table, code = picked(runs, order), code[order]
    return _reduced(table, keys, code)


def _reduced(table: Table, keys: Sequence[str], code: Ints) -> Table:
    starts = np.flatnonzero(np.diff(code, prepend=-1))
    return {
        name: values[starts]
        if name in keys
        else (np.maximum if name == "last_target" else np.add).reduceat(values, starts)
        for name, values in table.items()
    }


def groups(table: Table, keys: Sequence[str]) -> tuple[Table, Ints]:
    """The keys' combinations in order, and the number of each row's."""
    code = code_of(table, keys)
    used = np.bincount(code) > 0
    inverse = (used.cumsum() - 1)[code]
    example = np.empty(used.sum(), np.int64)
    example[inverse] = np.arange(len(code))
    return {key: table[key][example] for key in keys}, inverse


def code_of(table: Table, keys: Sequence[str]) -> Ints:
    """A number from 0 up for each row, which sorts as its keys do."""
    code = np.zeros(len(table[keys[0]]), np.int64)
    for key in keys if len(code) else ():
        least = int(table[key].min())
        code *= int(table[key].max()) - least + 1
        code += table[key]
        code -= least
    return code


def picked(table: Table, rows: Ints | Bools) -> Table:
    return {name: values[rows] for name, values in table.items()}


def joined(tables: Sequence[Table]) -> Table:
    """The tables end to end, with the first one's columns."""
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
