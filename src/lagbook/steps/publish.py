"""The end of every command that writes: review what needs a person, and publish."""

from collections.abc import Sequence
from dataclasses import replace

from lagbook import clock
from lagbook.concerns import Concern, command
from lagbook.steps.check import check
from lagbook.steps.results import Outcome
from lagbook.store import concerns
from lagbook.store import publish as publishing
from lagbook.store.runs import Run, record, timed


def review(run: Run, only: Sequence[str] = ()) -> tuple[Concern, ...]:
    found = []
    query = "select ticker, state, reason, remedy from main.tickers"
    for ticker, state, reason, remedy in run.con.execute(query).fetchall():
        if state == "held":
            remedy = f"If the prices are right, run {command('accept', ticker)}."
            found.append(Concern("held", reason, remedy, ticker))
        elif state == "not fetched":
            found.append(Concern("not_fetched", reason, remedy or "", ticker))
        elif state == "stale":
            found.append(Concern("stale", reason, remedy, ticker, severity="notice"))
    concerns.replace(run.con, "review", found)
    return tuple(concerns.stored(run.con, only))


def publish(run: Run, outcome: Outcome, only: Sequence[str] = ()) -> Outcome:
    outcome = replace(outcome, concerns=review(run, only))
    record(
        run,
        finished_at=clock.now(),
        status=outcome.status,
        as_of=outcome.as_of,
        message="\n".join(outcome.attention) or None,
    )
    with timed(run, "publish"):
        obstacle = publishing.publish(run.store)
    if obstacle:
        return replace(outcome, concerns=(*outcome.concerns, Concern("not_published", obstacle)))
    return outcome


def conclude_edit(run: Run, bars: int = 0, only: Sequence[str] = ()) -> Outcome:
    """End a command that changed the stored prices and fits nothing."""
    with timed(run, "check"):
        check(run)
    return publish(run, Outcome(run.id, bars=bars), only)
