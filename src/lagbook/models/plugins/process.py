"""Running a model's jobs where a hang, a crash or an import can cost no other model."""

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
from lagbook.models.plugins.calls import SEED, Caller, Failure, Job, Recipe, run_quietly
from lagbook.models.plugins.source import PACKAGE, Source

IDLE_SECONDS = 5.0
"""A process waits this long for the next chunk of the same code, to spare it the imports."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
"""Chunks already run side by side, and sums that are split between threads are not repeatable."""

Run = Callable[[Job], list[Any]]
"""Gives a job's answers, or raises the Failure that costs all of them."""


class _Process:
    def __init__(self, source: Source) -> None:
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", worker.__name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=source.folder if source.folder and source.folder.is_dir() else None,
            env=_ONE_THREAD | dict(os.environ) | {"PYTHONPATH": path, "PYTHONHASHSEED": str(SEED)},
        )

    def run(self, recipe: Recipe, job: Job, seconds: float) -> list[Any]:
        requests, replies = self._child.stdin, self._child.stdout
        assert requests is not None and replies is not None
        with suppress(OSError):  # a process that has ended is found out below
            pickle.dump((recipe, job, seconds), requests, pickle.HIGHEST_PROTOCOL)
            requests.flush()
        if (start := replies.read(1)) == worker.ANSWER:
            with suppress(EOFError, pickle.UnpicklingError):
                answer: list[Any] | Failure = pickle.load(replies)
                if isinstance(answer, Failure):
                    raise answer
                return answer
        elif start:
            where = _place_in(replies.read().decode(errors="replace"), recipe.source)
            reason = f"the model gave no answer within its time_limit of {seconds:g} s{where}"
            raise Failure(Status.TIMED_OUT, reason)
        code = self._child.wait()
        how = f"signal {-code}" if code < 0 else f"exit code {code}"
        raise Failure(Status.CRASHED, f"the model's process ended with {how}")

    def end(self) -> None:
        self._child.kill()
        with suppress(OSError), self._child:
            pass


def _place_in(stack: str, source: Source) -> str:
    """The user's own file that a stack was in. The line would differ from one try to the next."""
    own = {str(path) for path, _ in source.files.values()}
    found = [file for file in re.findall(r'File "(.*)", line', stack) if file in own]
    return f" ({PACKAGE}/{Path(found[0]).name})" if found else ""


class _Idle:
    """Processes that have loaded some code, and have nothing to do."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[_Process, tuple[Hashable, threading.Timer]] = {}
        atexit.register(self._retire_all)

    def take(self, code: Hashable) -> _Process | None:
        with self._lock:
            process = next((one for one, (has, _) in self._waiting.items() if has == code), None)
            if process is not None:
                self._waiting.pop(process)[1].cancel()
        return process

    def keep(self, process: _Process, code: Hashable) -> None:
        timer = threading.Timer(IDLE_SECONDS, self._retire, [process])
        timer.daemon = True
        with self._lock:
            self._waiting[process] = code, timer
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
def running(recipe: Recipe, seconds: float, patience: int) -> Iterator[Run]:
    """A way to run jobs. After `patience` in a row have hung or crashed, no more are tried."""
    source = recipe.source
    if source.given is not None:
        with _seeds_kept():
            yield lambda job: run_quietly(job, Caller(recipe))
        return

    code = _code_of(source)
    process, lost = _IDLE.take(code), list[Failure]()

    def run(job: Job) -> list[Any]:
        nonlocal process
        if lost and (len(lost) >= patience or lost[-1].status == Status.NOT_LOADED):
            raise Failure(lost[-1].status, lost[-1].reason)
        busy, process = process or _Process(source), None
        try:
            answers = busy.run(recipe, job, seconds)
        except BaseException as error:
            busy.end()
            lost.extend([error] if isinstance(error, Failure) else [])
            raise
        lost.clear()
        process = busy
        return answers

    try:
        yield run
    finally:
        if process is not None:
            _IDLE.keep(process, code)


def _code_of(source: Source) -> Hashable:
    """Equal for classes that one process may serve. Only a user's own file is likely to change."""
    if not source.fingerprint:
        return source.folder, *sys.path
    texts = (*source.files.values(), source.installed)
    return source.folder, source.module, *texts, *sys.path, *os.environ.items()


@contextmanager
def _seeds_kept() -> Iterator[None]:
    """Leave the caller's own random numbers as they were."""
    states = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
