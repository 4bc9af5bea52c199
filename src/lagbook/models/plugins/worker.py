"""The process that a model's class runs in: it answers pickled requests until its input ends."""

import faulthandler
import os
import pickle
import signal
import sys
import time
from contextlib import suppress

from lagbook.models.plugins.calls import Caller, NotMade, run_quietly

ANSWER = b"\0"
"""What each answer begins with. The stack of a call that is overdue does not."""
LEAST_SECONDS_TO_LOAD = 60.0
"""Importing a large library may take longer than a fit is allowed."""
_GRACE = 0.05
"""The share of the limit that passes before the timer is set again, since that starts a thread."""


class Watchdog:
    """Ends the process when a call is overdue, even in compiled code that holds Python's lock.

    It writes the stack to a file, by which the parent tells a hang from a crash.
    """

    def __init__(self, file: int, seconds: float) -> None:
        self._file, self._seconds, self._set_at = file, seconds, -float("inf")

    def allow_a_call(self) -> None:
        if (now := time.monotonic()) - self._set_at > _GRACE * self._seconds:
            self._set_at = now
            limit = (1 + _GRACE) * self._seconds
            faulthandler.dump_traceback_later(limit, file=self._file, exit=True)


def serve() -> None:
    # The pipes are for requests alone: the model reads nothing, and what it prints goes to stderr.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=replies.close)
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
        while True:
            recipe, batch, seconds = pickle.load(requests)
            Watchdog(replies.fileno(), max(seconds, LEAST_SECONDS_TO_LOAD)).allow_a_call()
            try:
                caller = Caller(recipe, Watchdog(replies.fileno(), seconds).allow_a_call)
                answer: object = run_quietly(batch, caller)
            except NotMade as failure:
                answer = failure
            faulthandler.cancel_dump_traceback_later()
            sys.stdout.flush()
            replies.write(ANSWER + pickle.dumps(answer, pickle.HIGHEST_PROTOCOL))
            replies.flush()
    os._exit(0)


if __name__ == "__main__":
    serve()
