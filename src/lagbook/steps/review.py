"""Finding what needs a person in the tickers, the fits and the age of the results."""

from collections.abc import Sequence

from lagbook import sql
from lagbook.concerns import Concern, command
from lagbook.config.defaults import DEFAULT_MODELS
from lagbook.steps.former_names import outdated_inputs
from lagbook.store import concerns, unfinished
from lagbook.store.connection import Connection, transaction
from lagbook.store.runs import Run
from lagbook.store.tickers import coverage

FAULTS = ("raised", "timed_out", "wrong_shape", "crashed", "not_loaded")
"""The codes of fits that failed in the model's own code. They may pass, so they are tried again."""

BARS_BETWEEN_FILES = 5
"""Nightly files may be renewed only once a week."""

_FIT_REMEDIES = {
    "model_not_fitted": "Change the model in lagbook.toml, or give it more prices.",
    "fit_failed": "If that lasts, change the model in lagbook.toml.",
    "waiting": "That forecast is written by the first `lagbook run` after they come.",
}


def review(run: Run, only: Sequence[str] = ()) -> tuple[Concern, ...]:
    """Renew this step's concerns. Gives every step's, but for those of tickers not in `only`."""
    con = run.con
    stored = set(coverage(con))
    pairs = [
        (spec.name, ticker)
        for spec in run.config.specs
        for ticker in spec.tickers or run.config.settings.tickers or stored
    ]
    not_run = {concern.model for concern in concerns.stored(con) if concern.code == "model_not_run"}
    pairs = [pair for pair in pairs if pair[0] not in not_run]
    modelled = {"models": [pair[0] for pair in pairs], "tickers": [pair[1] for pair in pairs]}
    optional = [name for name in DEFAULT_MODELS if name not in run.config.settings.models]
    found = [
        *outdated_inputs(run),
        *ticker_concerns(con),
        *_fit_concerns(con, modelled | {"optional": optional}),
        *_behind(con, modelled),
        *_files_stopped(run),
    ]
    if not run.whole:
        found += unfinished.concerns(run.workspace, ignoring=run.command)
    with transaction(con):
        concerns.replace(con, "review", found)
    return tuple(concerns.stored(con, only))


def ticker_concerns(con: Connection) -> list[Concern]:
    found = []
    for ticker, state, reason, remedy in con.execute(sql.read("concerns/tickers")).fetchall():
        if state == "held":
            remedy = f"If the prices are right, run {command('accept', ticker)}."
        code = state.replace(" ", "_")
        found.append(
            Concern(code, reason, remedy, ticker, None, "notice" if state == "stale" else "problem")
        )
    return found


def _fit_concerns(con: Connection, about: dict[str, list[str]]) -> list[Concern]:
    found = con.execute(sql.read("concerns/fits"), about | {"faults": list(FAULTS)}).fetchall()
    return [
        Concern(code, detail, _FIT_REMEDIES[code], ticker, model, severity)
        for code, ticker, model, detail, severity in found
    ]


def _files_stopped(run: Run) -> list[Concern]:
    """Files are stale only beside one another, so nothing else shows that they have all stopped."""
    if run.config.source.online or not run.config.settings.files:
        return []
    about = {"now": run.started_at.timestamp(), "bars": BARS_BETWEEN_FILES}
    return [
        Concern(
            "files_stopped",
            f"the nightly files have had no new bar since {day}",
            "Check whatever writes them.",
            severity="notice",
        )
        for (day,) in run.con.execute(sql.read("concerns/files_stopped"), about).fetchall()
    ]


def _behind(con: Connection, modelled: dict[str, list[str]]) -> list[Concern]:
    details = {
        True: "the newest prices have not been forecast from",
        False: "prices or settings have changed since the results were made",
    }
    return [
        Concern(
            "results_behind", details[lacks_newest], "Run `lagbook run`.", ticker, None, "notice"
        )
        for ticker, lacks_newest in con.execute(sql.read("concerns/behind"), modelled).fetchall()
    ]
