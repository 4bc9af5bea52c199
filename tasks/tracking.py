"""What Prefect and the user are told about a run."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect.artifacts import create_markdown_artifact
from prefect.context import FlowRunContext
from prefect.logging.handlers import APILogHandler
from prefect.states import Completed

from lagbook.concerns import grouped, listed, sentences
from lagbook.config.secrets import redact
from lagbook.report.attention import digest
from lagbook.steps.failing import announce_failure, announce_night
from lagbook.steps.notify import notify
from lagbook.steps.results import Outcome
from lagbook.store.nights import record_night
from lagbook.store.runs import Run, start_run
from lagbook.store.workspace import Workspace
from lagbook.tasks.catching_up import is_for_late_bars

MOST_NAMED = 500


@contextmanager
def tracked(
    folder: str | os.PathLike[str], command: str = "run", *, whole: bool = False
) -> Iterator[Run]:
    """Open a workspace for a flow's tasks. A failure leaves a summary, and sends a message.

    `whole` says that the flow is a night of every ticker and model.
    """
    workspace = Workspace(folder)
    try:
        with _logging_to_prefect(), start_run(workspace, command, whole=whole) as run:
            if whole:
                announce_night(run)
            yield run
            if whole:
                record_night(workspace, run.started_at)
    except Exception as error:
        cause = redact(str(error))
        announce_failure(workspace, f"{command} failed", cause, is_night=whole)
        _leave_summary([_escaped(f"{command} failed."), _verbatim(cause)])
        raise


def final_state(run: Run, outcome: Outcome) -> Any:
    """Leave the summary, send at most one message, and give the flow's state."""
    if not is_for_late_bars():  # the night has said it, and will say what is left
        _send_message(run, outcome)
    paragraphs = [_escaped(outcome.summary)]
    if outcome.report:
        paragraphs.append(f"[The report]({outcome.report.as_uri()}): {_escaped(outcome.report)}")
    for group in grouped(outcome.concerns):
        paragraphs += [f"**{_escaped(group.concern.code)}**", _verbatim(str(group))]
        if listed(group.tickers) != listed(group.tickers, MOST_NAMED):
            paragraphs.append(_escaped(listed(group.tickers, MOST_NAMED)))
    if outcome.tickers:
        paragraphs.append(f"Tickers: {_escaped(listed(outcome.tickers, MOST_NAMED))}")
    _leave_summary(paragraphs)
    name = "Partial" if outcome.status == "partial" else "Completed"
    return Completed(
        name=name, message="\n".join([outcome.summary, *outcome.attention]), data=outcome
    )


def _send_message(run: Run, outcome: Outcome) -> None:
    # After `fetch` or a part of the night, results that are behind are what was asked for.
    concerns = [c for c in outcome.concerns if run.whole or c.code != "results_behind"]
    title = f"{run.command} needs attention"
    if run.whole and run.config.settings.digest and outcome.report:
        title = f"{outcome.report.stem}, {title}" if concerns else outcome.report.stem
        notify(run.workspace, title, digest(concerns, outcome.news), warning=bool(concerns))
    elif concerns:
        notify(run.workspace, title, "\n".join(sentences(concerns)))


def notify_of_crash(flow: Any, flow_run: Any, state: Any) -> None:
    notify(Workspace(flow_run.parameters["workspace"]), "a run was stopped", state.message or "")


@contextmanager
def _logging_to_prefect() -> Iterator[None]:
    log, handler = logging.getLogger("lagbook"), APILogHandler()
    handler.addFilter(lambda record: FlowRunContext.get() is not None)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


def _leave_summary(paragraphs: list[str]) -> None:
    create_markdown_artifact("\n\n".join(paragraphs), key="lagbook-summary", description="Summary")


def _escaped(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>&#|!~])", r"\\\1", str(text))


def _verbatim(text: str) -> str:
    """A block of code, so that the mark under a formula's error stays in its place."""
    return "\n".join(f"    {line}" for line in text.splitlines())
