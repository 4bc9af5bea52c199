"""What every online source gives, and how to reach one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from importlib import import_module
from pathlib import Path
from typing import Literal, Protocol

import pandas as pd

from lagbook.config.sources import Source
from lagbook.sources.calendars import SETTLING

Trouble = Literal["missing", "limited", "unreachable", "down", "broken", "refused"]


@dataclass(frozen=True)
class Delay:
    """How long after a close the source has its bar."""

    usual: timedelta = SETTLING
    longest: timedelta = SETTLING
    """After this, a ticker without the bar is stale."""


@dataclass(frozen=True)
class Download:
    bars: pd.DataFrame
    """ticker, date and the stored columns, oldest first, for finished trading days only."""
    calendar: str
    currency: str | None
    delay: Delay = Delay()
    listed: date | None = None
    """The first day of trading, if the source says."""
    next_open: tuple[date, float] | None = None
    """The day and opening price of the unfinished bar that follows."""

    @property
    def first(self) -> date:
        return self.bars["date"].iloc[0].date()


@dataclass(frozen=True)
class Failure:
    """Why a ticker has no download. Its words never quote a reply, which might hold a key."""

    trouble: Trouble
    cause: str
    remedy: str
    had_its_turn: bool = True
    """False if the source's limit or an earlier failure kept it from being answered."""


Reply = Download | Failure


class Client(Protocol):
    """One run's requests to one source."""

    lists_actions: bool
    """Its downloads have every dividend and split."""
    obstacle: Failure | None
    """What is known, before any request, to keep it from working."""

    def serves(self, ticker: str) -> bool:
        """Whether another source's symbol means the same security here."""

    def download(self, starts: Mapping[str, date]) -> Iterator[tuple[str, Reply]]:
        """Each ticker's bars from its start date. Those named first are asked for first."""


def connect(source: Source, cache: Path) -> Client:
    """The client of an online source: the class of its name, in the module of its name."""
    return getattr(import_module(f"lagbook.sources.{source.name}"), source.title)(cache)
