"""Which fits the ledger lacks, the chunks that make them, and the writing of their results."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from lagbook import clock
from lagbook.concerns import sentences
from lagbook.config import Config, Spec
from lagbook.engine.chunks import Chunk, Job, spans
from lagbook.engine.panels import Columns
from lagbook.errors import InputError, LagbookError, nearest
from lagbook.models.bands import History, bands
from lagbook.models.base import Bools, Ints, Origins, Panel
from lagbook.models.tables import Tables
from lagbook.sources.calendars import as_days
from lagbook.steps.publish import review
from lagbook.store import ledger
from lagbook.store.connection import column, transaction
from lagbook.store.design import Design, fetch_rows
from lagbook.store.runs import Run
from lagbook.store.tickers import coverage

_HISTORY = ("closes_at", "ret", "intraday", "hl_range", "rel_volume", "adj_close")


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


class Forecaster:
    """Hands out chunks, takes their results back, and writes them all in one transaction."""

    def __init__(self, run: Run, request: Request) -> None:
        self.run, self.request, self.written = run, request, 0
        self.horizons: Ints = np.array(run.config.settings.horizons)
        self.specs = run.config.select(request.models)
        self.tickers = list(coverage(run.con))
        if not self.tickers:
            causes = "\n".join(sentences(review(run)))
            raise LagbookError(causes or "No prices are stored. Run `lagbook fetch`.")
        failed = column(
            run.con, "select ticker from internal.tickers where fetch_error is not null"
        )
        for ticker in sorted(set(request.tickers) - {*self.tickers, *failed}):
            raise InputError(f"No prices for {ticker}. {nearest(ticker, self.tickers)}")
        self.rows = fetch_rows(run.con, "internal.daily", self.tickers, _HISTORY)
        self.plain = Panel(
            self.rows.offsets, self.rows.columns["ret"], self.rows.columns["adj_close"]
        )
        self._results: list[dict[str, Tables]] = []
        self._skipped: list[tuple[Spec, int, str]] = []
        """Model, row and reason of each fit that is not tried."""
        self.origins, detailed = self._candidates()
        self._todo = self._plan(detailed)

    def _members(self, spec: Spec) -> Bools:
        """The tickers that this run fits with this model."""
        named = set(spec.tickers or self.run.config.settings.tickers or self.tickers)
        named &= set(self.request.tickers or named)
        return np.array([ticker in named for ticker in self.tickers])

    def _candidates(self) -> tuple[Ints, Bools]:
        """The origins in question, and which keep coefficients: the newest, and month starts."""
        day, offsets, request = self.rows.day, self.rows.offsets, self.request
        usable = np.isfinite(self.plain.price)
        if request.last and not request.first:
            usable &= day <= as_days(request.last)
        count = len(day) if request.first else max(self.run.config.settings.backtest, 1)
        origins = Origins.last(offsets, usable, count)
        if request.first:
            first, last = as_days([request.first, request.last or date.max])
            origins = origins.where((day[origins.rows] >= first) & (day[origins.rows] <= last))
        rows = origins.rows
        if not len(rows):
            first, last = np.array([day.min(), day.max()], "datetime64[D]")
            raise InputError(
                f"No stored bar is on those dates. The prices run from {first} to {last}."
            )
        month, before = (
            day[r].astype("datetime64[D]").astype("datetime64[M]") for r in (rows, rows - 1)
        )
        self.as_of = np.datetime64(int(day[rows].max()), "D").item()
        return rows, origins.detailed | ((month != before) & ~np.isin(rows, offsets))

    def _plan(self, detailed: Bools) -> dict[str, tuple[Origins, Bools]]:
        """For each model, the origins to fit, and which of all candidates' horizons are written."""
        con, owners = self.run.con, self.plain.owners(self.origins)
        written, fitted = ledger.existing(
            con, self.specs, self.tickers, owners, self.rows.day[self.origins], self.horizons
        )
        holds = ledger.holds(con, self.request.last)
        held = np.array([ticker in holds for ticker in self.tickers])
        todo = {}
        for number, spec in enumerate(self.specs):
            members = self._members(spec)
            for series in np.flatnonzero(members & held):
                reason = f"held: {holds[self.tickers[series]]}"
                self._skipped.append((spec, self.rows.offsets[series + 1] - 1, reason))
            details = detailed & ~fitted[number]
            lacking = details | (spec.model.forecasts & ~written[number].all(axis=1))
            lacking &= (members & ~held)[owners]
            todo[spec.name] = Origins(self.origins, details).where(lacking), written[number]
        return todo

    def spans(self, at_least: int) -> list[tuple[int, int]]:
        """The tickers of each chunk, in at least so many if there are that many with work."""
        lacking = np.unique(np.concatenate([origins.rows for origins, _ in self._todo.values()]))
        return list(spans(self.rows.offsets, lacking, at_least))

    def chunk(self, first: int, end: int) -> Chunk:
        lo, hi = self.rows.offsets[[first, end]]
        design, parts = Design(last=self.request.last), []
        for spec in self.specs:
            origins = self._todo[spec.name][0].within(lo, hi)
            if len(origins.rows):
                parts.append((spec, Columns(design, spec.model, self.horizons), origins))
        rows = design.read(self.run.con, self.tickers[first:end]) if design.wanted else None
        jobs = {}
        for spec, columns, origins in parts:
            waits = columns.waiting(rows, origins.rows)
            for row in origins.rows[waits & origins.detailed]:
                self._skipped.append((spec, lo + row, _waits_for(spec)))
            if not waits.all():
                panel = columns.panel(self.plain.part(first, end), rows)
                jobs[spec.name] = Job(spec.model, panel, origins.where(~waits))
        return Chunk(jobs, self.horizons, lo)

    def collect(self, results: dict[str, Tables]) -> None:
        for name, tables in results.items():
            made, written = tables.forecasts, self._todo[name][1]
            new = ~written[
                np.searchsorted(self.origins, made["row"]),
                np.searchsorted(self.horizons, made["horizon"]),
            ]
            made.update({field: values[new] for field, values in made.items()})
        self._results.append(results)

    def write(self) -> None:
        con, columns = self.run.con, self.rows.columns
        forecast_at = np.zeros(len(self.rows.day), bool)
        for results in self._results:
            for tables in results.values():
                forecast_at[tables.forecasts["row"]] = True
        rows = np.flatnonzero(forecast_at)
        history = History(
            self.rows.offsets, self.rows.day, columns["closes_at"].astype(np.int64),
            columns["ret"], columns["intraday"], columns["hl_range"], columns["rel_volume"],
        )  # fmt: skip
        banded = bands(history, rows, self.horizons)
        with transaction(con):
            writer = ledger.Writer(self.run, self.tickers, self.plain, self.rows.day)
            writer.specs(self.run.config.specs)
            writer.origins(rows, self.horizons, banded, clock.now())
            for spec in self.specs:
                made = [results.pop(spec.name) for results in self._results if spec.name in results]
                skipped = [(row, reason) for owner, row, reason in self._skipped if owner is spec]
                self.written += writer.add(spec, made, skipped)


def _waits_for(spec: Spec) -> str:
    formula = spec.model.regression
    assert formula is not None
    market = any(variable.name == "market" for variable in formula.variables)
    names = [*formula.peers, *([spec.benchmark or "the other tickers"] if market else [])]
    return f"waiting for this day's prices of {' or '.join(names)}"
