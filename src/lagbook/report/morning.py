"""The morning report: one HTML file that needs nothing else."""

import json
import re
from datetime import date
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any

from lagbook import clock
from lagbook.concerns import grouped
from lagbook.errors import LagbookError
from lagbook.report.charts import Axis
from lagbook.report.pages import render
from lagbook.report.series import chart_data, packed
from lagbook.report.tables import table
from lagbook.store.concerns import stored
from lagbook.store.connection import Connection, value
from lagbook.store.runs import Run
from lagbook.store.workspace import replace_durably

MOST_NAMED = 12


def write(run: Run) -> Path:
    """Write the trading day's report and latest.html, and prune old ones if that is asked for."""
    day = value(
        run.con,
        "select coalesce((select max(origin) from internal.fits), max(last_date)) "
        "from main.tickers",
    )
    if day is None:
        raise LagbookError("There is nothing to report yet. Run `lagbook run`.")
    page, folder = _page(run, day), run.workspace.reports
    folder.mkdir(exist_ok=True)
    dated = folder / f"{day}.html"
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
    return dated


def _rows(con: Connection, query: str, *parameters: object) -> list[dict[str, Any]]:
    names = [column[0] for column in con.execute(query, parameters).description]
    return [dict(zip(names, row, strict=True)) for row in con.fetchall()]


def _page(run: Run, day: date) -> str:
    con, settings = run.con, run.config.settings
    near, far = settings.horizons[0], 5 if 5 in settings.horizons[1:] else settings.horizons[-1]
    pooled = _rows(
        con,
        "from main.scoreboard where ticker is null "
        "order by mode desc, horizon, model <> 'naive', rmse_vs_naive",
    )
    modes = list(dict.fromkeys(row["mode"] for row in pooled))
    judged = next(
        (row["mode"] for row in pooled if row["p"] is not None), modes[-1] if modes else "backtest"
    )
    tables = [
        table(con, "outlook", "Price ranges", near=near, far=far),
        *(
            table(con, "pooled", f"All tickers, {mode}", f"pooled-{mode}", mode=mode)
            for mode in modes
        ),
        *(
            table(con, "by_ticker", f"By ticker, {mode}", f"tickers-{mode}", mode=mode)
            for mode in modes
        ),
        table(con, "calibration", "Band coverage"),
        table(con, "coefficients", "Terms", near=near, mode=judged),
        table(con, "fits", "Fits and residual checks", near=near, mode=judged),
        table(con, "restatements", "What the source rewrote"),
        table(con, "problems", "What the checks found"),
    ]
    charts, blocks = chart_data(con, near, day)
    targets = {spec.name: spec.model.left_side for spec in run.config.specs}
    now = clock.now()
    return render(
        "morning",
        name=run.workspace.root.name,
        day=day,
        now=now,
        age=(now.date() - day).days,
        states=dict(
            con.execute("select state, count(*) from main.tickers group by all").fetchall()
        ),
        fits=dict(con.execute("select status, count(*) from main.fits group by all").fetchall()),
        verdict=_verdict(con, [row for row in pooled if row["mode"] == judged]),
        bands=next(
            (row for row in pooled if row["mode"] == judged and row["cover95"] is not None), None
        ),
        concerns=grouped(stored(con)),
        behind=("lagbook.duckdb is behind." if run.workspace.snapshot.exists() else None),
        breaches=next(
            iter(
                _rows(
                    con,
                    "from main.breaches where model = 'naive' and horizon = ? order by n desc",
                    near,
                )
            ),
            None,
        ),
        most_named=MOST_NAMED,
        modes=modes,
        judged=judged,
        ratios={
            mode: _ratio_charts([row for row in pooled if row["mode"] == mode]) for mode in modes
        },
        tables={t.id: t for t in tables},
        payloads={t.id: packed(t.rows_json.encode()) for t in tables},
        charts=charts | {"targets": targets},
        blocks=blocks,
        runs=_rows(
            con,
            "from main.runs where command = 'run' and finished_at is not null "
            "order by run_id desc limit 1",
        ),
        version=version("lagbook"),
        settings=json.loads(settings.model_dump_json(exclude_none=True)),
        specs=run.config.specs,
    )


def _verdict(con: Connection, pooled: list[dict[str, Any]]) -> str:
    """One sentence, from the live scores once there are enough, and until then the backtest's."""
    tested = [row for row in pooled if row["p"] is not None]
    if not tested:
        return "It is too early to judge any model against the random walk."
    mode, days = tested[0]["mode"], max(row["days"] for row in tested)
    evidence = f"{days:,} trading days of {'live forecasts' if mode == 'live' else 'backtest'}"

    def named(verdict: str) -> list[str]:
        return list(dict.fromkeys(row["model"] for row in tested if row["verdict"] == verdict))

    if better := named("better"):
        winners = f"{_listed(better)} beat{'s' * (len(better) == 1)} the random walk"
        return f"{winners} over {evidence}, which is rare enough to check the data first."
    single = value(
        con,
        "select count(distinct ticker) from main.scoreboard where verdict = 'better' and mode = ?",
        mode,
    )
    sentence = f"No model beats the random walk over {evidence}"
    if single:
        sentence += f", except on {single:,} single ticker{'s' * (single > 1)}"
    if worse := named("worse"):
        sentence += f", and {_listed(worse)} {'does' if len(worse) == 1 else 'do'} worse"
    return f"{sentence}."


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _ratio_charts(pooled: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A chart for each horizon, of the models that have an interval."""
    charts = []
    for horizon, group in groupby(
        (row for row in pooled if row["ratio_low"] is not None), lambda row: row["horizon"]
    ):
        rows = list(group)
        ends = [1.0, *(row[end] for row in rows for end in ("ratio_low", "ratio_high"))]
        charts.append({"horizon": horizon, "rows": rows, "x": Axis.over(ends, 104, 392)})
    return charts
