"""Which fits a run has to make: those that the ledger lacks, and those that have gone stale."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from lagbook.concerns import Concern, sentences
from lagbook.config import Config, Spec
from lagbook.config.specs import YARDSTICK, with_yardsticks
from lagbook.engine import splitting
from lagbook.engine.bars import Bars
from lagbook.engine.chunks import Chunk
from lagbook.engine.columns import columns_read
from lagbook.engine.inputs import StoredInputs
from lagbook.engine.joins import distinct, rows_at
from lagbook.engine.splitting import Share, Wanted
from lagbook.errors import InputError, LagbookError, nearest
from lagbook.models.base import Bools, Ints, Origins
from lagbook.sources.calendars import as_days
from lagbook.steps.bands import BANDS_READ
from lagbook.steps.missing_variables import why_missing
from lagbook.steps.review import ticker_concerns
from lagbook.store import concerns, ledger, specs
from lagbook.store.connection import column, transaction
from lagbook.store.following import follow_changes
from lagbook.store.ledger import NEVER, Hold, Progress
from lagbook.store.runs import Run
from lagbook.variables import Catalogue


@dataclass(frozen=True)
class Request:
    """Empty fields mean all that the settings name, for the last `backtest` origins."""

    tickers: Sequence[str] = ()
    models: Sequence[str] = ()
    first: date | None = None
    last: date | None = None

    @classmethod
    def of(
        cls, config: Config, tickers: Sequence[str] | None, models: Sequence[str] | None,
        first: date | None = None, last: date | None = None,
    ) -> "Request":  # fmt: skip
        config.select(models or ())
        if first and last and first > last:
            raise InputError(f"The first day, {first}, is after the last, {last}. Swap them.")
        return cls([config.symbol(ticker) for ticker in tickers or ()], models or (), first, last)


@dataclass(frozen=True)
class Work:
    """What is to be done for one spec. The last three have an entry for each ticker."""

    spec: Spec
    wanted: Wanted
    lacking: Bools
    """(origins, horizons) the forecasts to write. A live one that stands is not written again."""
    progress: Progress
    covered: Bools
    """The tickers whose candidate origins are all tried, or have been."""
    redone: Bools
    """The tickers whose stale rows go."""
    held: Bools


class Plan:
    """Not a dataclass, whose arrays Prefect would search for futures."""

    def __init__(
        self,
        inputs: StoredInputs,
        bars: Bars,
        horizons: Ints,
        candidates: Origins,
        holds: dict[str, Hold],
        last: date | None,
    ) -> None:
        self.inputs, self.bars, self.horizons, self.candidates = inputs, bars, horizons, candidates
        self.holds, self.last = holds, last
        self.work: dict[str, Work] = {}

    def shares(self, workers: int) -> list[Share]:
        """The fits to make, divided among chunks."""
        return splitting.split(self.bars, self._wanted, self.horizons, workers)

    def chunk(self, share: Share) -> Chunk:
        return splitting.load(self.inputs, self.bars, self._wanted, share, self.horizons, self.last)

    @property
    def _wanted(self) -> dict[str, Wanted]:
        return {key: work.wanted for key, work in self.work.items()}

    @property
    def as_of(self) -> date:
        return ledger.as_date(self.bars.day[self.candidates.rows].max())

    def __repr__(self) -> str:
        fits = sum(len(work.wanted.origins.rows) for work in self.work.values())
        stale = np.logical_or.reduce([work.redone for work in self.work.values()]).sum()
        return f"{fits:,} fits to make, to {self.as_of}; {stale:,} tickers have stale results."


def plan(run: Run, request: Request) -> Plan:
    con, settings = run.con, run.config.settings
    inputs = _inputs(run, request)
    everyone = settings.tickers or sorted(inputs.members)
    with transaction(con):
        follow_changes(con)
        current = _current_specs(run, inputs.catalogue, everyone)
    selected = _selected(current, request.models)
    variables = {"adj_close", *BANDS_READ}.union(*(spec.variables for spec in selected))
    inputs.hold(columns_read(inputs, variables))
    bars = Bars.read(inputs)
    candidates = _candidates(bars, request, settings.backtest)
    horizons, holds = np.array(settings.horizons), ledger.holds(con, request.last)
    made = Plan(inputs, bars, horizons, candidates, holds, request.last)
    asked = np.isin(bars.tickers, request.tickers or bars.tickers)
    so_far = ledger.progress(con, selected, bars.tickers, horizons)
    for spec, progress in zip(selected, so_far, strict=True):
        members = np.isin(bars.tickers, spec.tickers or everyone)
        made.work[spec.key] = _work(run, made, spec, progress, members, asked)
    return made


def _inputs(run: Run, request: Request) -> StoredInputs:
    con, inputs = run.con, StoredInputs(run.con)
    tickers = sorted(inputs.members)
    if not tickers:
        causes = "\n".join(sentences([*ticker_concerns(con), *concerns.stored(con)]))
        raise LagbookError(causes or "No prices are stored. Run `lagbook fetch`.")
    for ticker in sorted(
        set(request.tickers) - set(column(con, "select ticker from main.tickers"))
    ):
        raise InputError(f"No prices for {ticker}. {nearest(ticker, tickers)}")
    return inputs


def _current_specs(run: Run, variables: Catalogue, everyone: Sequence[str]) -> list[Spec]:
    """The settings' models and their yardsticks. One that lacks a variable is a concern."""
    bound, broken = [], []
    for spec in run.config.specs:
        try:
            bound.append(spec.bound(variables))
        except InputError as error:
            detail = (why_missing(run, spec) or str(error)).splitlines()[0].rstrip(".")
            remedy = "Mend the model in lagbook.toml, or what it reads."
            broken.append(Concern("model_not_run", detail, remedy, model=spec.name))
    concerns.replace(run.con, "plan", broken)
    current = with_yardsticks(bound, everyone, run.config.settings.window)
    current = [spec.bound(variables) if spec.name == YARDSTICK else spec for spec in current]
    return specs.register(run.con, current, everyone, [str(each.model) for each in broken])


def _selected(current: list[Spec], names: Sequence[str]) -> list[Spec]:
    """The models named with their yardsticks, and the return's; or all of them."""
    named = [spec for spec in current if not names or spec.name in names]
    quantities = {"ret", *(spec.model.quantity.name for spec in named if spec.model.quantity)}
    return [
        spec
        for spec in current
        if spec in named
        or (
            spec.name == YARDSTICK
            and spec.model.quantity
            and spec.model.quantity.name in quantities
        )
    ]


def _candidates(bars: Bars, request: Request, backtest: int) -> Origins:
    """The origins that the request asks to have filled, each ticker's newest in detail."""
    day, usable = bars.day, np.isfinite(bars.price)
    if request.last and not request.first:
        usable &= day <= as_days(request.last)
    origins = Origins.last(bars.offsets, usable, len(day) if request.first else max(backtest, 1))
    if request.first:
        first, last = as_days([request.first, request.last or date.max])
        origins = origins.where((day[origins.rows] >= first) & (day[origins.rows] <= last))
    if not len(origins.rows):
        span = f" The prices run from {ledger.as_date(day.min())} to {ledger.as_date(day.max())}."
        raise InputError(f"No stored bar is on those dates.{span}")
    return origins


def _work(
    run: Run, plan: Plan, spec: Spec, progress: Progress, members: Bools, asked: Bools
) -> Work:
    bars, horizons = plan.bars, plan.horizons
    held_from = np.array([plan.holds.get(ticker, (NEVER,))[0] for ticker in bars.tickers])
    covered = members & asked & (held_from == NEVER)
    redone = asked & (progress.stale_from != NEVER)

    # The candidates that no earlier run has tried. Only from there on is the ledger read.
    rows, is_newest = plan.candidates.rows, plan.candidates.detailed
    owner, day = bars.owners(rows), bars.day[rows]
    done = (day >= progress.done_from[owner]) & (day <= progress.done_to[owner])
    done &= (day < progress.stale_from[owner]) & ~(is_newest & (day != progress.newest_fit[owner]))
    untried = covered[owner] & ~done
    first = np.where(redone, progress.stale_from, NEVER)
    np.minimum.at(first, owner[untried], day[untried])
    stored = ledger.stored_rows(run.con, spec, bars.tickers, first)
    at = rows_at(bars.offsets, bars.day, stored.series, stored.day)
    at[~np.isfinite(bars.price[at])] = -1

    # A stale row is made again at any age, unless its bar is doubted or it has left its pool.
    stale = redone[stored.series] & (stored.day >= progress.stale_from[stored.series])
    stale &= ~stored.is_live
    again = stale & (at >= 0) & (stored.day < held_from[stored.series])
    again &= members[stored.series] | (not spec.model.pooled)
    origins = distinct(rows[untried], at[again])

    is_fit, stands = stored.horizon == 0, ~stale & stored.is_made
    detailed = np.isin(origins, rows[is_newest]) | _starts_month(bars, origins)
    detailed |= np.isin(origins, at[is_fit]) | (spec.model.coefficients == "daily")
    detailed &= ~np.isin(origins, at[is_fit & stands])
    lacking = np.column_stack(
        [~np.isin(origins, at[stands & (stored.horizon == horizon)]) for horizon in horizons]
    )
    lacking &= spec.model.forecasts
    needed = detailed | lacking.any(axis=1)
    wanted = Wanted(spec.model, Origins(origins, detailed).where(needed), members)
    held = members & asked & ~covered
    return Work(spec, wanted, lacking[needed], progress, covered, redone, held)


def _starts_month(bars: Bars, rows: Ints) -> Bools:
    month, before = (bars.day[r].astype("M8[D]").astype("M8[M]") for r in (rows, rows - 1))
    return (month != before) & (rows != bars.offsets[bars.owners(rows)])
