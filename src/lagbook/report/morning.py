"""The morning report: one HTML file that needs nothing else."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from lagbook import clock
from lagbook.concerns import UNFINISHED
from lagbook.config import Spec
from lagbook.report.attention import by_kind
from lagbook.report.axis import Axis
from lagbook.report.pages import compiled, render
from lagbook.report.scope import Row, Scope
from lagbook.report.summary import summarise
from lagbook.report.summary.skill import judged_mode
from lagbook.report.summary.topic import Topic
from lagbook.report.tables import SortableTable, table
from lagbook.report.ticker_charts import chart_data
from lagbook.store.concerns import stored
from lagbook.store.nights import GRACE, schedule_concerns
from lagbook.store.runs import Run
from lagbook.store.workspace import replace_durably

MOST_COEFFICIENTS = 50_000
"""With more rows than this, a long model shows only its chief terms."""
_SUMS_OF_TERMS = ("naive", "drift", "ar", "arima")
"""The kinds whose coefficients make an equation, beside those that take a formula."""


def compile_templates() -> None:
    """Ahead of their use, since that takes longer than filling them in."""
    for template in ("morning", "base", "banner", "parts", "table"):
        compiled(template)


def write(run: Run) -> tuple[Path, str]:
    """Write the trading day's report and latest.html. Gives its path, and its summary as text."""
    scope = Scope.of(run)
    page, topics = _page(run, scope)
    folder = run.workspace.reports
    folder.mkdir(exist_ok=True)
    dated = folder / f"{scope.day}.html"
    for path in (dated, folder / "latest.html"):
        partial = folder / ".partial"
        partial.write_text(page, encoding="utf-8")
        replace_durably(partial, path)
    if keep := run.config.settings.keep_reports:
        ours = sorted(
            path for path in folder.iterdir() if re.fullmatch(r"\d{4}-\d\d-\d\d\.html", path.name)
        )
        for old in set(ours[:-keep]) - {dated}:
            old.unlink()
    return dated, "\n\n".join("\n".join(topic.lines) for topic in topics)


def _page(run: Run, scope: Scope) -> tuple[str, list[Topic]]:
    settings = run.config.settings
    tickers, board = scope.rows("tickers"), scope.rows("board")
    modes = sorted({row["mode"] for row in board}, reverse=True) or ["backtest"]
    judged = judged_mode([row for row in board if row["quantity"] == "ret"])
    # DuckDB does not hold the GIL, so one thread's query runs beside another's Python.
    with ThreadPoolExecutor(2) as pool:
        terms = pool.submit(scope.apart, _terms, judged)
        drawing = pool.submit(scope.apart, chart_data, [row["ticker"] for row in tickers])
        topics = summarise(scope, board)
        tables = [*_tables(scope, modes, judged, bool(run.config.portfolios)), terms.result()]
        charts, blocks = drawing.result()
    concerns = [*stored(run.con), *([] if run.whole else schedule_concerns(run.workspace))]
    night, now = next(iter(scope.rows("last_night")), None), clock.now()
    ran_at = datetime.fromtimestamp(night["finished_at"], UTC) if night else now
    page = render(
        "morning",
        name=run.workspace.root.name,
        day=scope.day,
        now=now,
        night=night,
        ran_at=ran_at,
        overdue_at=_overdue_at(ran_at, settings.schedule.timezone),
        began=None,
        failures=[concern for concern in concerns if concern.code in UNFINISHED],
        kinds=by_kind(concern for concern in concerns if concern.code not in UNFINISHED),
        counts={row["what"]: row["count"] for row in scope.rows("counts")},
        topics={topic.id: topic for topic in topics},
        modes=modes,
        judged=judged,
        ratios={mode: _ratio_charts(board, mode) for mode in modes},
        tables={t.id: t for t in tables},
        linked={row["ticker"] for row in tickers},
        about=charts
        | {
            "tickers": [row | {"last_date": str(row["last_date"])} for row in tickers],
            "horizon": scope.near,
            "equations": {spec.name: _left_side(spec) for spec in run.config.specs},
        },
        blocks=blocks,
        version=version("lagbook"),
        settings=json.loads(settings.model_dump_json(exclude_none=True)),
        specs=run.config.specs,
    )
    return page, topics


def _tables(scope: Scope, modes: list[str], judged: str, portfolios: bool) -> list[SortableTable]:
    tables = [table(scope, "outlook", "Price ranges", whole=True)]
    if portfolios:
        tables += [
            table(scope, "portfolios", "Value and risk"),
            table(scope, "contributions", "Holdings"),
            table(scope, "risk_scoreboard", "Losses beyond the value at risk"),
        ]
    for mode in modes:
        tables += [
            table(scope, "pooled", f"All tickers, {mode}", f"pooled-{mode}", whole=True, mode=mode),
            table(scope, "by_ticker", f"By ticker, {mode}", f"tickers-{mode}", mode=mode),
        ]
    return [
        *tables,
        table(scope, "calibration", "How often the price ranges held"),
        table(scope, "fits", "Fits and residual checks", mode=judged),
        table(scope, "restatements", "Every rewrite of stored prices"),
        table(scope, "problems", "What the checks found"),
    ]


def _terms(scope: Scope, judged: str) -> SortableTable:
    return table(scope, "coefficients", "Terms", mode=judged, most_rows=MOST_COEFFICIENTS)


def _overdue_at(ran_at: datetime, timezone: str) -> datetime:
    """When the next weekday's night should have renewed the page."""
    following = ran_at.astimezone(ZoneInfo(timezone)) + timedelta(1)
    while following.weekday() > 4:
        following += timedelta(1)
    return following + GRACE


def _left_side(spec: Spec) -> str | None:
    is_sum = spec.model.kind in _SUMS_OF_TERMS or getattr(spec.model, "formula", None)
    return spec.model.left_side if is_sum else None


def _ratio_charts(board: list[Row], mode: str) -> list[dict[str, Any]]:
    """A chart for each quantity and horizon, of the models that have an interval."""
    charts = []
    for (quantity, horizon), group in groupby(
        (row for row in board if row["mode"] == mode and row["ratio_high"] is not None),
        lambda row: (row["quantity"], row["horizon"]),
    ):
        rows = list(group)
        ends = [1.0, *(row[end] for row in rows for end in ("ratio_low", "ratio_high"))]
        axis = Axis.over(ends, 2, 98)
        charts.append({"quantity": quantity, "horizon": horizon, "rows": rows, "x": axis})
    return charts
