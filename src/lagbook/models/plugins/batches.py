"""Choosing the fits that are worth a call, and sending them off in batches."""

from itertools import pairwise
from typing import Any

import numpy as np

from lagbook.models.base import Floats, Ints, Status
from lagbook.models.plugins.calls import Batch, NotMade
from lagbook.models.plugins.process import RunBatch


def statuses(target: Floats, lo: Ints, hi: Ints, least_rows: int) -> Ints:
    """Whether each window target[lo:hi] is worth a fit."""
    moves = np.concatenate([[0], np.diff(target) != 0, [0]]).cumsum()
    constant = moves[np.maximum(hi - 1, lo)] == moves[lo]
    return np.select(
        [hi - lo < least_rows, constant], [Status.TOO_SHORT, Status.CONSTANT], Status.OK
    )


def runs_of(places: Ints, keys: Ints) -> list[Ints]:
    """`places`, split wherever their keys change."""
    ends = [0, *(np.flatnonzero(np.diff(keys)) + 1).tolist(), len(places)]
    return [places[first:end] for first, end in pairwise(ends) if end > first]


def answers_of(run: RunBatch, batch: Batch, count: int) -> list[Any]:
    """A batch's answers, or for each of its fits the reason why the whole batch was lost."""
    try:
        return run(batch)
    except NotMade as failure:
        return [failure] * count
