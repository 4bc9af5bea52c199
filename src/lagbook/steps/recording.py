"""Writing what a run has fitted into the ledger, all of it or none."""

from collections.abc import Sequence

import numpy as np

from lagbook import clock
from lagbook.config import Spec
from lagbook.engine.chunks import Fitted
from lagbook.models.base import RETURN, Floats, Ints
from lagbook.models.tables import Table, Tables, not_made, stacked
from lagbook.sources.calendars import as_days
from lagbook.steps.bands import update_bands
from lagbook.steps.plan import Plan, Work
from lagbook.steps.results import Forecasted
from lagbook.steps.review import FAULTS
from lagbook.store import following, ledger
from lagbook.store.connection import transaction
from lagbook.store.ledger import NEVER
from lagbook.store.runs import Run, add


def record_results(run: Run, plan: Plan, results: Sequence[Fitted]) -> Forecasted:
    con, bars = run.con, plan.bars
    live = ledger.live_origins(con, clock.now())
    live_day = np.array([as_days(live[t]) if t in live else NEVER for t in bars.tickers])
    needs_bands = np.zeros(len(bars.day), bool)
    written = replaced = 0
    reached, dropped_from = [], NEVER
    with transaction(con):
        for work in plan.work.values():
            tables, waiting = _gathered(plan, work, results)
            if work.redone.any():
                stale = np.array(bars.tickers, object)[work.redone]
                since = work.progress.stale_from[work.redone].min()
                replaced += ledger.drop_stale(con, work.spec, stale.tolist(), since)
                dropped_from = min(dropped_from, since)
            for name, table in bars.dated(tables).items():
                if name == "forecasts":
                    table["is_live"] = table["origin"] == live_day[table["series"]]
                ledger.append(con, work.spec, run.id, bars.tickers, name, table)
            reached.append((work.spec, _reached(plan, work, tables, waiting)))
            needs_bands[tables.forecasts["row"]] |= work.spec.model.quantity == RETURN
            written += len(tables.forecasts["row"])
        ledger.advance(con, plan.horizons, reached)
        if dropped_from != NEVER:
            following.recount(con, ledger.as_date(dropped_from))
        rows = np.flatnonzero(needs_bands)
        series, day = bars.owners(rows), bars.day[rows]
        origins = {"series": series, "day": day, "live_run": run.id * (day == live_day[series])}
        update_bands(con, list(bars.tickers), origins, plan.horizons)
        add(run, "forecasts_replaced", replaced)
    return Forecasted(plan.as_of, written, replaced)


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
