"""Writing what a run has fitted into the ledger, all of it or none."""

from collections.abc import Iterator, Sequence

import numpy as np

from lagbook import clock
from lagbook.config import Spec
from lagbook.engine.bars import Bars
from lagbook.engine.chunks import Fitted
from lagbook.models.base import RETURN, Floats, Ints
from lagbook.models.grouping import joined, picked
from lagbook.models.tables import Table, Tables, not_made, stacked
from lagbook.sources.calendars import as_days
from lagbook.steps.bands import renewing_bands
from lagbook.steps.plan import Plan, Work
from lagbook.steps.results import Forecasted
from lagbook.steps.review import FAULTS
from lagbook.store import following, ledger
from lagbook.store.connection import transaction
from lagbook.store.ledger import NEVER
from lagbook.store.runs import Run, add

ROWS_AT_ONCE = 2_000_000


def record_results(run: Run, plan: Plan, results: Sequence[Fitted]) -> Forecasted:
    con, bars, works = run.con, plan.bars, list(plan.work.values())
    live = ledger.live_origins(con, clock.now())
    live_day = np.array([as_days(live[t]) if t in live else NEVER for t in bars.tickers])
    made, reached, needs_bands = [], [], np.zeros(len(bars.day), bool)
    for work in works:
        tables, waiting = _gathered(plan, work, results)
        made.append(tables)
        reached.append((work.spec, _reached(plan, work, tables, waiting)))
        needs_bands[tables.forecasts["row"]] |= work.spec.model.quantity == RETURN
    rows = np.flatnonzero(needs_bands)
    series, day = bars.owners(rows), bars.day[rows]
    origins = {"series": series, "day": day, "live_run": run.id * (day == live_day[series])}

    with transaction(con), renewing_bands(con, plan.inputs, bars.tickers, origins, plan.horizons):
        replaced, dropped_from = _drop_stale(run, plan)
        for name in ("fits", "coefficients", "forecasts"):
            for table in _in_order_of_days(bars, [getattr(tables, name) for tables in made]):
                if name == "forecasts":
                    table["is_live"] = table["origin"] == live_day[table["series"]]
                ledger.append(con, [w.spec for w in works], run.id, bars.tickers, name, table)
        ledger.advance(con, plan.horizons, reached)
        if dropped_from != NEVER:
            following.recount(con, ledger.as_date(dropped_from))
        add(run, "forecasts_replaced", replaced)
    return Forecasted(plan.as_of, sum(len(tables.forecasts["row"]) for tables in made), replaced)


def _drop_stale(run: Run, plan: Plan) -> tuple[int, int]:
    """Gives the number of forecasts dropped, and the first day of any stale row."""
    dropped, first = 0, NEVER
    for work in plan.work.values():
        if work.redone.any():
            stale = np.array(plan.bars.tickers, object)[work.redone]
            since = work.progress.stale_from[work.redone].min()
            dropped += ledger.drop_stale(run.con, work.spec, stale.tolist(), since)
            first = min(first, since)
    return dropped, first


def _in_order_of_days(bars: Bars, of_specs: Sequence[Table]) -> Iterator[Table]:
    """Every spec's rows of one table, dated, in pieces. `number` tells the specs apart.

    In this order a night's queries skip the ledger's past, and what the specs share compresses.
    """
    days = [bars.day[table["row"]] for table in of_specs]
    every_day = np.concatenate(days)
    if not len(every_day):
        return
    first = every_day.min()
    piece_of_day = np.bincount(every_day - first).cumsum() // ROWS_AT_ONCE
    pieces = [piece_of_day[day - first] for day in days]
    names = list(dict.fromkeys(name for table in of_specs for name in table))
    for piece in np.unique(piece_of_day):
        parts = []
        for number, table in enumerate(of_specs):
            if len(at := np.flatnonzero(pieces[number] == piece)):
                absent = np.full(len(at), np.nan, np.float32)
                part = {name: table[name][at] if name in table else absent for name in names}
                parts.append(part | {"number": np.full(len(at), number, np.int32)})
        rows = joined(parts)
        order = np.argsort(bars.day[rows["row"]] * len(bars.day) + rows["row"], kind="stable")
        yield bars.dated(picked(rows, order))


def _gathered(plan: Plan, work: Work, results: Sequence[Fitted]) -> tuple[Tables, Ints]:
    """A spec's tables from all the chunks, with the fits not tried; and its waiting rows."""
    key, origins = work.spec.key, work.wanted.origins
    none = np.zeros(0, np.int64)
    waiting = np.concatenate([none, *(result.waiting.get(key, none) for result in results)])
    shown = np.intersect1d(waiting, origins.rows[origins.detailed])
    parts = [not_made(shown, "skipped", "waiting", _waits_for(work.spec))]
    for series in np.flatnonzero(work.held).tolist():
        reason = f"held: {plan.holds[plan.bars.tickers[series]].reason}"
        parts.append(not_made(plan.bars.offsets[[series + 1]] - 1, "skipped", "held", reason))
    tables = stacked([*parts, *(each.tables[key] for each in results if key in each.tables)])
    made = tables.forecasts
    new = work.lacking[
        np.searchsorted(origins.rows, made["row"]), np.searchsorted(plan.horizons, made["horizon"])
    ]
    forecasts = {name: values[new] for name, values in made.items()}
    return Tables(tables.fits, tables.coefficients, forecasts), waiting


def _waits_for(spec: Spec) -> str:
    benchmark = [spec.benchmark] if isinstance(spec.benchmark, str) else spec.benchmark
    names = [*spec.peers, *(benchmark or () if "market" in spec.variables else ())]
    if spec.reads_other_tickers or ("market" in spec.variables and not benchmark):
        names.append("the other tickers")
    needs = [f"a newer value of {' or '.join(spec.series)}"] if spec.series else []
    if names or not needs:
        needs.append(f"this day's prices of {' or '.join(names or ['the other tickers'])}")
    return f"it needs {', or '.join(needs)}"


def _reached(plan: Plan, work: Work, tables: Tables, waiting: Ints) -> Table:
    """How far the spec has now got with each ticker that the run dealt with."""
    bars, before = plan.bars, work.progress

    def extreme(choose: np.ufunc, rows: Ints) -> Floats:
        days = np.full(len(bars.tickers), np.nan)
        choose.at(days, bars.owners(rows), bars.day[rows].astype(float))
        return days

    # The range that was done, cut back to before its stale part, joins this run's if they overlap.
    first, last = (extreme(choose, plan.candidates.rows) for choose in (np.fmin, np.fmax))
    first[~work.covered] = last[~work.covered] = np.nan
    old_last = np.minimum(before.done_to, before.stale_from - 1)
    kept = (before.done_from <= old_last) & ~((first > old_last) | (last < before.done_from))
    first = np.fmin(first, np.where(kept, before.done_from, np.nan))
    last = np.fmax(last, np.where(kept, old_last, np.nan))
    failed = tables.fits["row"][np.isin(tables.fits["code"], FAULTS)]
    last = np.fmin(last, extreme(np.fmin, np.concatenate([waiting, failed])) - 1)

    dropped_from = np.where(work.redone, before.stale_from, np.nan)
    reached = {
        "ticker": np.array(bars.tickers, object),
        "newest_fit": extreme(np.fmax, tables.fits["row"]),
        "newest_forecast": extreme(np.fmax, tables.forecasts["row"]),
        "done_from": first,
        "done_to": last,
        "changed_from": np.fmin(extreme(np.fmin, tables.forecasts["row"]), dropped_from),
    }
    dealt_with = work.covered | work.redone | work.held
    return {name: values[dealt_with] for name, values in reached.items()}
