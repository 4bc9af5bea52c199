"""`lagbook serve`: keep a runner going, and a server for it unless the user has one."""

import logging
import os
import signal
import socket
import threading
import time
from contextlib import ExitStack
from datetime import timedelta

from filelock import Timeout

from lagbook import clock
from lagbook.config import Schedule, load
from lagbook.config.secrets import redact
from lagbook.errors import InputError, LagbookError
from lagbook.hosting.children import Child
from lagbook.hosting.schedule import due_after
from lagbook.hosting.server import (
    Access,
    OwnServer,
    configured_url,
    new_password,
    serve_lock,
    using,
)
from lagbook.steps.notify import notify, unset_variable
from lagbook.store.workspace import Workspace

log = logging.getLogger("lagbook")

USUAL_PORT = 4200
LONGEST_PAUSE_SECONDS = 300
STEADY_SECONDS = 120
FAILURES_BEFORE_TELLING = 3


def serve(workspace: Workspace, port: int | None) -> None:
    try:
        settings = load(workspace.settings).settings
        due_after(settings.schedule, clock.now(), 1)
        if unset := unset_variable(settings.notify):
            raise InputError(f"lagbook.toml: notify: {unset}")
    except InputError as error:
        notify(workspace, "serve could not start", str(error))
        raise
    workspace.private.mkdir(exist_ok=True)
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    try:
        lock = serve_lock(workspace).acquire(timeout=1)
    except Timeout:
        raise LagbookError("`lagbook serve` is running for this workspace already.") from None
    with lock:
        _keep_going(workspace, settings.schedule, port, stopping)


def _keep_going(
    workspace: Workspace, schedule: Schedule, port: int | None, stopping: threading.Event
) -> None:
    """Start again whenever a part ends, ever more slowly, and say so once if that does not help."""
    failures, has_served = 0, False
    while not stopping.is_set():
        began, cause = time.monotonic(), "Its runner or its server ended."
        try:
            with ExitStack() as stack:
                children = _start(workspace, schedule, port, stack)
                has_served = True
                _watch(children, stopping)
        except LagbookError as error:
            if not has_served:
                notify(workspace, "serve could not start", str(error))
                raise
            cause = str(error)
        if not stopping.is_set():
            failures = 1 if time.monotonic() - began > STEADY_SECONDS else failures + 1
            if failures == FAILURES_BEFORE_TELLING:
                notify(workspace, "serve keeps failing", f"{cause} No night can run.")
            pause = min(2**failures, LONGEST_PAUSE_SECONDS)
            log.warning("%s Starting again in %d s.", cause, pause)
            stopping.wait(pause)


def _watch(children: list[Child], stopping: threading.Event) -> None:
    """Until a child ends, or the clock is put back: Prefect has then planned runs too far ahead."""
    latest = clock.now()
    while all(child.alive for child in children) and not stopping.wait(0.5):
        if (now := clock.now()) < latest - timedelta(hours=1):
            return
        latest = now


def _start(
    workspace: Workspace, schedule: Schedule, port: int | None, stack: ExitStack
) -> list[Child]:
    children, env = [], {}
    if url := configured_url():
        workspace.server.unlink(missing_ok=True)
        with using(None):
            log.info("Using the Prefect server at %s.", redact(url))
    else:
        home, before = workspace.private / "prefect", Access.saved(workspace)
        home.mkdir(mode=0o700, exist_ok=True)
        home.chmod(0o700)
        server = OwnServer(
            before.password if before else new_password(),
            _free_port(port, before),
            {
                "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",  # after 90 days
                "PREFECT_SERVER_UI_API_URL": "/api",
                "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
            },
            home,
        )
        stack.callback(server.child.stop, grace=10)
        access = server.ready()
        access.save(workspace)
        log.info(
            "Prefect's UI is at %s. To sign in, paste the whole value of PREFECT_API_AUTH_STRING "
            "in %s, with the `lagbook:` at its start.",
            access.url.removesuffix("/api"),
            workspace.server,
        )
        children, env = [server.child], access.env
    runner = Child("deployments", str(workspace.root), schedule.cron, schedule.timezone, env=env)
    stack.callback(runner.stop, grace=15)
    return [*children, runner]


def _free_port(asked: int | None, before: Access | None) -> int:
    """The one asked for, or else last time's if it is free, so that a bookmark keeps working."""
    usual = int(before.url.removesuffix("/api").rpartition(":")[2]) if before else USUAL_PORT
    try:
        listener = socket.create_server(("127.0.0.1", asked or usual))
    except OSError as error:
        if asked:
            raise LagbookError(
                f"Port {asked} cannot be used: {os.strerror(error.errno or 0)}. "
                "Choose another, or leave --port out to be given a free one."
            ) from None
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        return int(listener.getsockname()[1])
