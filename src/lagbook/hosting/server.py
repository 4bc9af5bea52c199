"""Starting, finding and connecting to a Prefect server. Prefect is imported as late as possible."""

import logging
import os
import secrets
import shlex
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from filelock import FileLock, Timeout

from lagbook.errors import LagbookError
from lagbook.hosting.children import Child
from lagbook.store.workspace import Workspace

START_UP_SECONDS = 180


@dataclass(frozen=True)
class Access:
    url: str
    password: str
    """In the form user:password."""

    @property
    def env(self) -> dict[str, str]:
        return {"PREFECT_API_URL": self.url, "PREFECT_API_AUTH_STRING": self.password}

    def save(self, workspace: Workspace) -> None:
        workspace.server.touch(mode=0o600)
        workspace.server.chmod(0o600)
        lines = (f"export {name}={shlex.quote(text)}\n" for name, text in self.env.items())
        workspace.server.write_text("".join(lines), encoding="utf-8")

    @classmethod
    def saved(cls, workspace: Workspace) -> "Access | None":
        try:
            _, url, _, password = shlex.split(workspace.server.read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return None
        return cls(url.partition("=")[2], password.partition("=")[2])


def new_password() -> str:
    return f"lagbook:{secrets.token_urlsafe(24)}"


class OwnServer:
    """A server on loopback that wants a password and answers no other origin."""

    def __init__(
        self, password: str, port: int, env: dict[str, str], home: Path | None = None
    ) -> None:
        self._password = password
        safe = {
            "PREFECT_SERVER_API_AUTH_STRING": password,
            "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://127.0.0.1:{port}",
        }
        arguments = [str(port), *([str(home)] if home else [])]
        self.child = Child("server_process", *arguments, env=env | safe, capture=True)

    @classmethod
    def temporary(cls) -> "OwnServer":
        """For one run. It keeps no history: the relation `runs` has that."""
        env = {
            "PREFECT__SERVER_EPHEMERAL": "1",
            "PREFECT_SERVER_UI_ENABLED": "false",
            "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
            # Storing events that nobody can look at would be most of this server's work.
            "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
            "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_ENABLED": "false",
            "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
        }
        return cls(new_password(), 0, env)

    def ready(self) -> Access:
        assert self.child.process.stdout is not None
        port = self.child.process.stdout.readline().strip()
        url = f"http://127.0.0.1:{port}/api"
        try:
            if not port:
                raise ConnectionError("it ended at once")
            # The port is bound already, so this request waits until the server is up.
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            direct.open(f"{url}/health", timeout=START_UP_SECONDS).close()
        except OSError as error:
            raise LagbookError(f"Prefect's server did not start: {error}.") from None
        return Access(url, self._password)


def serve_lock(workspace: Workspace) -> FileLock:
    return FileLock(workspace.private / "serve.lock")


def is_served(workspace: Workspace) -> bool:
    if not workspace.private.exists():
        return False
    try:
        with serve_lock(workspace).acquire(timeout=0):
            return False
    except Timeout:
        return True


def served_access(workspace: Workspace) -> Access | None:
    """The way in to `lagbook serve`'s own server, if that is running. Waits for it to start."""
    while is_served(workspace):
        if access := Access.saved(workspace):
            return access
        if configured_url():
            break
        time.sleep(0.5)
    return None


def configured_url() -> str | None:
    from prefect.settings import get_current_settings

    return get_current_settings().api.url


@contextmanager
def connected(workspace: Workspace, meanwhile: Callable[[], object]) -> Iterator[None]:
    """Point Prefect at the served workspace's server, else the user's, else a temporary one.

    The temporary one starts first, so that `meanwhile` and Prefect's import overlap its start.
    """
    with ExitStack() as stack:
        access = served_access(workspace)
        temporary = None
        if access is None and not os.environ.get("PREFECT_API_URL"):
            temporary = OwnServer.temporary()
            stack.callback(temporary.child.stop, grace=5)
        meanwhile()
        _check_settings(workspace)
        if temporary and not configured_url():
            for engine in ("flow_engine", "task_engine"):  # which Prefect would import only later
                import_module(f"prefect.{engine}")
            access = temporary.ready()
            stack.callback(send_what_is_queued)
        stack.enter_context(using(access))
        yield


def _check_settings(workspace: Workspace) -> None:
    """Every run has Prefect at hand, so a bad schedule is found before anyone relies on it."""
    from lagbook.config import load
    from lagbook.hosting.schedule import for_prefect
    from lagbook.steps.notify import unset_variable

    settings = load(workspace.settings).settings
    for_prefect(settings.schedule)
    if unset := unset_variable(settings.notify):
        logging.getLogger("lagbook").warning("No message can be sent: %s", unset)


@contextmanager
def using(access: Access | None) -> Iterator[None]:
    """Use that server, or the configured one. Prefect's log goes there, not to the terminal."""
    from prefect.client.orchestration import get_client
    from prefect.logging.configuration import ensure_logging_setup
    from prefect.logging.handlers import PrefectConsoleHandler
    from prefect.settings import temporary_settings

    from lagbook.config.secrets import redact

    def shown(record: logging.LogRecord) -> bool:
        return "PREFECT_LOGGING_LEVEL" in os.environ or not record.name.startswith(
            ("prefect", "distributed")
        )

    with ExitStack() as stack:
        ensure_logging_setup()
        for handler in logging.getLogger().handlers:
            if isinstance(handler, PrefectConsoleHandler):
                handler.addFilter(shown)
                stack.callback(handler.removeFilter, shown)
        if access:
            stack.enter_context(temporary_settings(access.env))  # type: ignore[arg-type]
        try:
            with get_client(sync_client=True) as client:
                client.hello()
        except Exception as error:
            cause = str(error).splitlines()[0] if str(error) else type(error).__name__
            raise LagbookError(
                redact(f"The Prefect server at {configured_url()} cannot be used: {cause}\n")
                + "Start it or mend its password, or unset PREFECT_API_URL to use lagbook's own."
            ) from None
        yield


def send_what_is_queued() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=5)
    EventsWorker.drain_all(timeout=5)
