"""Child processes that never outlive their parent, however it ends."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress


class Child:
    """A module of this package in a process group of its own, with a pipe that ties it to us."""

    def __init__(
        self, module: str, *arguments: str, env: Mapping[str, str], capture: bool = False
    ) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments],
            env={**os.environ, **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if capture else None,
            text=True,
            start_new_session=True,
        )

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def stop(self, grace: float) -> None:
        """Ask it and its own children to end, then make sure."""
        _signal_group(self.process.pid, kill=False)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(grace)
        _signal_group(self.process.pid, kill=True)
        self.process.communicate()


def _signal_group(leader: int, *, kill: bool) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL if kill else signal.SIGTERM)


def end_with_parent() -> None:
    """In a child: end the whole group when the parent's side of the pipe closes."""

    def watch() -> None:
        os.read(0, 1)
        _signal_group(os.getpid(), kill=False)
        time.sleep(2)
        _signal_group(os.getpid(), kill=True)

    threading.Thread(target=watch, daemon=True).start()
