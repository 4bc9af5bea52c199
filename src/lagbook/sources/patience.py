"""Trying a request again, and knowing when to stop asking."""

import random
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from lagbook.sources.source import Failure, Trouble

GIVE_UP_AFTER: dict[Trouble, int] = {
    "refused": 1,
    "limited": 2,
    "down": 4,
    "unreachable": 4,
    "broken": 8,
}
"""So many requests that fail this way, with no answer between them, end the run's requests."""
FINAL: tuple[Trouble, ...] = ("missing", "refused")
"""Answers that a second attempt would only repeat."""

Answer = TypeVar("Answer")


class Patience:
    """Shared by the threads that ask one source during one run."""

    def __init__(self, pauses: Sequence[float]) -> None:
        """`pauses` are the seconds before each further attempt."""
        self._pauses = pauses
        self._stop = threading.Event()
        self._stopped_by = Failure("unreachable", "the run was stopped", "Run it again.")
        self._failures: Counter[Trouble] = Counter()
        self._counting = threading.Lock()

    def stop(self) -> None:
        self._stop.set()

    def ask(self, request: Callable[[], Answer | Failure]) -> Answer | Failure:
        slower = 1
        for pause in (0.0, *self._pauses):
            if self._stop.wait(pause * slower * random.uniform(0.8, 1.2)):
                return replace(self._stopped_by, had_its_turn=False)
            reply = request()
            if not isinstance(reply, Failure) or reply.trouble in FINAL:
                break
            slower = 4 if reply.trouble == "limited" else 1
        with self._counting:
            if isinstance(reply, Failure) and reply.trouble in GIVE_UP_AFTER:
                self._failures[reply.trouble] += 1
                if self._failures[reply.trouble] >= GIVE_UP_AFTER[reply.trouble]:
                    self._stopped_by = reply
                    self.stop()
            else:
                self._failures.clear()
        return reply
