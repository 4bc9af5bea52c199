"""`lagbook serve`: keep a runner going, and a server for it unless the user has one."""

import logging
import signal
import socket
import threading
import time
from contextlib import ExitStack

from filelock import Timeout

from lagbook.config import load
from lagbook.errors import LagbookError
from lagbook.hosting.children import Child
from lagbook.hosting.server import (
    Access,
    OwnServer,
    configured_url,
    new_password,
    serve_lock,
    using,
)
from lagbook.store.workspace import Workspace

log = logging.getLogger("lagbook")

USUAL_PORT = 4200
LONGEST_PAUSE_SECONDS = 300


def serve(workspace: Workspace, port: int | None) -> None:
    load(workspace.settings)
    workspace.private.mkdir(exist_ok=True)
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    try:
        lock = serve_lock(workspace).acquire(timeout=1)
    except Timeout:
        raise LagbookError("`lagbook serve` is running for this workspace already.") from None
    with lock:
        pause, has_served = 1.0, False
        while not stopping.is_set():
            began = time.monotonic()
            try:
                with ExitStack() as stack:
                    children = _start(workspace, port, stack)
                    has_served = True
                    while all(child.alive for child in children) and not stopping.wait(0.5):
                        pass
            except LagbookError as error:
                if not has_served:
                    raise
                log.warning("%s", error)
            if not stopping.is_set():
                pause = (
                    1.0 if time.monotonic() - began > 60 else min(2 * pause, LONGEST_PAUSE_SECONDS)
                )
                log.warning("Starting again in %d s.", pause)
                stopping.wait(pause)


def _start(workspace: Workspace, port: int | None, stack: ExitStack) -> list[Child]:
    children, env = [], {}
    if url := configured_url():
        workspace.server.unlink(missing_ok=True)
        with using(None):
            log.info("Using the Prefect server at %s.", url)
    else:
        home, before = workspace.private / "prefect", Access.saved(workspace)
        home.mkdir(mode=0o700, exist_ok=True)
        server = OwnServer(
            before.password if before else new_password(),
            port or _free_port(before),
            {
                "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{home}/prefect.db",
                "PREFECT_SERVER_MEMO_STORE_PATH": str(home / "memo.toml"),
                "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
                "PREFECT_SERVER_UI_API_URL": "/api",
                "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
            },
        )
        stack.callback(server.child.stop, grace=10)
        access = server.ready()
        access.save(workspace)
        log.info(
            "Prefect's UI is at %s. The password is in %s.",
            access.url.removesuffix("/api"),
            workspace.server,
        )
        children, env = [server.child], access.env
    runner = Child("deployments", str(workspace.root), env=env)
    stack.callback(runner.stop, grace=15)
    return [*children, runner]


def _free_port(before: Access | None) -> int:
    """The same port as last time if it is free, so that a bookmark keeps working."""
    wanted = int(before.url.removesuffix("/api").rpartition(":")[2]) if before else USUAL_PORT
    try:
        listener = socket.create_server(("127.0.0.1", wanted))
    except OSError:
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        return int(listener.getsockname()[1])
