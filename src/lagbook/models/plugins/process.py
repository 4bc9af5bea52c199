"""Running a model's batches where a hang, a crash or an import can cost no other model."""

import atexit
import os
import pickle
import random
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from lagbook.models.base import Status
from lagbook.models.plugins import worker
from lagbook.models.plugins.calls import SEED, Batch, Caller, NotMade, Recipe, run_quietly
from lagbook.models.plugins.code import PACKAGE, Code

IDLE_SECONDS = 5.0
"""A process waits this long for the next chunk of the same code, to spare it the imports."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
"""Chunks already run side by side, and sums that are split between threads are not repeatable."""

RunBatch = Callable[[Batch], list[Any]]
"""Gives a batch's answers, or raises NotMade for all of them."""


class _Process:
    def __init__(self, code: Code) -> None:
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", worker.__name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=code.folder if code.folder and code.folder.is_dir() else None,
            env=_ONE_THREAD | dict(os.environ) | {"PYTHONPATH": path, "PYTHONHASHSEED": str(SEED)},
        )

    def run(self, recipe: Recipe, batch: Batch, seconds: float) -> list[Any]:
        requests, replies = self._child.stdin, self._child.stdout
        assert requests is not None and replies is not None
        with suppress(OSError):  # a process that has ended is found out below
            pickle.dump((recipe, batch, seconds), requests, pickle.HIGHEST_PROTOCOL)
            requests.flush()
        stack = bytearray()
        while (byte := replies.read(1)) not in (worker.ANSWER, b""):
            stack += byte
        if byte:
            with suppress(EOFError, pickle.UnpicklingError):
                answer: list[Any] | NotMade = pickle.load(replies)
                if isinstance(answer, NotMade):
                    raise answer
                return answer
        elif b"Timeout (" in stack:
            where = _place_in(stack.decode(errors="replace"), recipe.code)
            reason = f"the model gave no answer within its time_limit of {seconds:g} s{where}"
            raise NotMade(Status.TIMED_OUT, reason)
        end = self._child.wait()
        how = f"signal {-end}" if end < 0 else f"exit code {end}"
        raise NotMade(Status.CRASHED, f"the model's process ended with {how}")

    def end(self) -> None:
        self._child.kill()
        with suppress(OSError), self._child:
            pass


def _place_in(stack: str, code: Code) -> str:
    """The user's own file that a stack was in. The line would differ from one try to the next."""
    own = {str(path) for path, _ in code.files.values()}
    found = [file for file in re.findall(r'File "(.*)", line', stack) if file in own]
    return f" ({PACKAGE}/{Path(found[0]).name})" if found else ""


class _Idle:
    """Processes that have loaded some code, and have nothing to do."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[_Process, tuple[Hashable, threading.Timer]] = {}
        atexit.register(self._retire_all)

    def take(self, key: Hashable) -> _Process | None:
        with self._lock:
            process = next((one for one, (has, _) in self._waiting.items() if has == key), None)
            if process is not None:
                self._waiting.pop(process)[1].cancel()
        return process

    def keep(self, process: _Process, key: Hashable) -> None:
        timer = threading.Timer(IDLE_SECONDS, self._retire, [process])
        timer.daemon = True
        with self._lock:
            self._waiting[process] = key, timer
        timer.start()

    def _retire_all(self) -> None:
        for process in list(self._waiting):
            self._retire(process)

    def _retire(self, process: _Process) -> None:
        with self._lock:
            idle = self._waiting.pop(process, None) is not None
        if idle:
            process.end()


_IDLE = _Idle()


@contextmanager
def running(recipe: Recipe, seconds: float, patience: int) -> Iterator[RunBatch]:
    """A way to run batches. After `patience` in a row have hung or crashed, no more are tried."""
    code = recipe.code
    if code.given is not None:
        with _seeds_kept():
            yield lambda batch: run_quietly(batch, Caller(recipe))
        return

    key = _sharing_key(code)
    process, lost = _IDLE.take(key), list[NotMade]()

    def run(batch: Batch) -> list[Any]:
        nonlocal process
        if lost and lost[-1].status == Status.NOT_LOADED:
            raise NotMade(Status.NOT_LOADED, lost[-1].reason)
        if len(lost) >= patience:
            raise NotMade(lost[-1].status, f"not tried, since in an earlier fit {lost[-1].reason}")
        busy, process = process or _Process(code), None
        try:
            answers = busy.run(recipe, batch, seconds)
        except BaseException as error:
            busy.end()
            lost.extend([error] if isinstance(error, NotMade) else [])
            raise
        lost.clear()
        process = busy
        return answers

    try:
        yield run
    finally:
        if process is not None:
            _IDLE.keep(process, key)


def _sharing_key(code: Code) -> Hashable:
    """Equal for classes that one process may serve. Only a user's own file is likely to change."""
    if not code.fingerprint:
        return code.folder, *sys.path
    texts = (*code.files.values(), code.installed)
    return code.folder, code.module, *texts, *sys.path, *os.environ.items()


@contextmanager
def _seeds_kept() -> Iterator[None]:
    """Leave the caller's own random numbers as they were."""
    states = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
