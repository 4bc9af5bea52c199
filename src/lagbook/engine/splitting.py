"""Dividing the fits that are wanted into chunks that each fit in a worker's memory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np

from lagbook.engine.bars import Bars
from lagbook.engine.chunks import Chunk, Job
from lagbook.engine.inputs import Inputs
from lagbook.engine.joins import distinct
from lagbook.engine.panels import read_panels
from lagbook.models.base import Bools, Floats, Ints, Model, Origins, owners_of
from lagbook.models.refits import periods

MOST_ROWS = 1_000_000
MOST_ORIGINS = 40_000
MOST_NUMBERS = 25_000_000
"""What a chunk may hold in designs, terms ahead and residuals: 200 MB."""
FEW_FITS = 200
"""Fewer than this do not repay a second worker."""


@dataclass(frozen=True)
class Wanted:
    """The fits that are wanted of one model."""

    model: Model
    origins: Origins
    members: Bools
    """The tickers that a pooled fit learns from."""


@dataclass(frozen=True)
class Share:
    """What one chunk is to do: its tickers, by number, and each model's origins among them."""

    series: Ints
    origins: dict[str, Origins]


def split(bars: Bars, wanted: Mapping[str, Wanted], horizons: Ints, workers: int) -> list[Share]:
    """The slow shares come first: pooled models', then those of each class of the user's."""
    wanted = {key: each for key, each in wanted.items() if len(each.origins.rows)}
    shares: list[Share] = []
    for key, each in sorted(wanted.items(), key=lambda item: not item[1].model.pooled):
        if each.model.pooled:
            shares += _by_period(bars, key, each, horizons, workers)
        elif each.model.plug_in:
            shares += _by_ticker(bars, {key: each}, horizons, _processes(bars, each, workers))
    rest = {key: w for key, w in wanted.items() if not (w.model.pooled or w.model.plug_in)}
    fits = sum(len(each.origins.rows) for each in rest.values())
    return [*shares, *_by_ticker(bars, rest, horizons, workers if fits >= FEW_FITS else 1)]


def _processes(bars: Bars, wanted: Wanted, workers: int) -> int:
    """A plug-in's process must import its libraries, which a few fits do not repay."""
    rows = wanted.origins.rows
    fits = distinct((bars.owners(rows) << 32) + periods(bars.day[rows], wanted.model.refit))
    return workers if len(fits) >= FEW_FITS else 1


def _numbers_held(wanted: Wanted, horizons: Ints) -> tuple[int, Floats]:
    """How many numbers a chunk holds for each row of history, and for each origin."""
    model = wanted.model
    terms = len(model.regression.terms) if model.regression else 0
    ahead = 3 * terms * model.steps(horizons)
    return terms + len(model.variables), ahead + 2.0 * model.window * wanted.origins.detailed


def _by_ticker(
    bars: Bars, wanted: Mapping[str, Wanted], horizons: Ints, workers: int
) -> Iterator[Share]:
    """Runs of tickers with about equal work, and as many of them for each worker."""
    count, rows = len(bars.tickers), np.diff(bars.offsets)
    origins, numbers = np.zeros(count), np.zeros(count)
    for each in wanted.values():
        owners = bars.owners(each.origins.rows)
        for_row, for_origin = _numbers_held(each, horizons)
        own = np.bincount(owners, minlength=count)
        origins = np.maximum(origins, own)
        held = np.bincount(owners, for_origin, count) + for_row * rows * (own > 0)
        numbers = np.maximum(numbers, held)
    busy = np.flatnonzero(origins)
    work = np.maximum.reduce([rows / MOST_ROWS, origins / MOST_ORIGINS, numbers / MOST_NUMBERS])[
        busy
    ]
    pieces = workers * int(np.ceil(work.sum() / workers))
    piece = ((work.cumsum() - work / 2) / (work.sum() or 1) * pieces).astype(int)
    for number in np.unique(piece):
        series = busy[piece == number]
        lo, hi = bars.offsets[[series[0], series[-1] + 1]]
        parts = {key: _between(each.origins, lo, hi) for key, each in wanted.items()}
        yield Share(series, {key: part for key, part in parts.items() if len(part.rows)})


def _between(origins: Origins, lo: int, hi: int) -> Origins:
    part = slice(*np.searchsorted(origins.rows, [lo, hi]))
    return Origins(origins.rows[part], origins.detailed[part])


def _by_period(
    bars: Bars, key: str, wanted: Wanted, horizons: Ints, workers: int
) -> Iterator[Share]:
    """A pooled model's shares each hold all its tickers, and some of its refits."""
    every, period = np.unique(
        periods(bars.day[wanted.origins.rows], wanted.model.refit), return_inverse=True
    )
    pieces = int(np.ceil(_numbers_held(wanted, horizons)[1].sum() / MOST_NUMBERS))
    if wanted.model.plug_in:  # a built-in fit costs less than reading its rows
        pieces = max(pieces, workers)
    piece = period * min(pieces, len(every)) // len(every)
    for number in np.unique(piece):
        yield Share(np.flatnonzero(wanted.members), {key: wanted.origins.where(piece == number)})


def load(
    inputs: Inputs,
    bars: Bars,
    wanted: Mapping[str, Wanted],
    share: Share,
    horizons: Ints,
    last: date | None = None,
    *,
    wait: bool = True,
) -> Chunk:
    """Read a share's arrays. `last` ends the range that `minmax` refers to.

    With `wait`, an origin is left out while a bar that it reads is due and has not come.
    """
    starts, lengths = bars.offsets[share.series], np.diff(bars.offsets)[share.series]
    shift = starts - (lengths.cumsum() - lengths)
    local = {
        key: origins.rows - shift[owners_of(origins.rows, starts)]
        for key, origins in share.origins.items()
    }
    models = {key: wanted[key].model for key in share.origins}
    tickers = [bars.tickers[number] for number in share.series]
    prepared = read_panels(inputs, tickers, models, horizons, local, last)
    jobs, waiting = {}, {}
    for key, origins in share.origins.items():
        waits = prepared[key].waiting[local[key]] & wait
        waiting[key] = origins.rows[waits]
        if not waits.all():
            ready = Origins(local[key], origins.detailed).where(~waits)
            jobs[key] = Job(models[key], prepared[key].panel, ready, origins.rows[~waits])
    return Chunk(jobs, horizons, waiting)
