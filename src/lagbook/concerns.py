"""A concern is something that needs a person. Programs read its code, and people its words."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

MOST_LISTED = 8
ALL_CLEAR = "Nothing needs attention."
UNFINISHED = ("run_failed", "run_stopped")
"""The codes about a command that did not finish."""


@dataclass(frozen=True)
class Concern:
    code: str
    """A fixed name, such as `not_fetched`. docs/concerns.md lists them."""
    detail: str
    """What is wrong, as a clause without a full stop."""
    remedy: str = ""
    """What to do, as sentences. Commands stand in backticks."""
    ticker: str | None = None
    model: str | None = None
    severity: Literal["problem", "notice"] = "problem"
    """A problem left work undone, and makes the run partial. A notice did not."""


@dataclass(frozen=True)
class Group:
    """One trouble, and all the tickers that have it."""

    concern: Concern
    tickers: list[str]

    @property
    def problem(self) -> str:
        concern = self.concern
        subject = " ".join(filter(None, [listed(self.tickers), concern.code.replace("_", " ")]))
        about = f"{concern.model}, " if concern.model else ""
        return f"{subject if self.tickers else subject.capitalize()}: {about}{concern.detail}."

    def __str__(self) -> str:
        return f"{self.problem} {self.concern.remedy}".strip()


def grouped(concerns: Iterable[Concern]) -> list[Group]:
    """Concerns that differ only in their ticker come together, problems before notices."""
    alike: dict[Concern, list[Concern]] = {}
    for concern in sorted(concerns, key=lambda concern: concern.severity != "problem"):
        remedy = concern.remedy.replace(f" {shlex.quote(concern.ticker or '')}`", "`")
        alike.setdefault(replace(concern, ticker=None, remedy=remedy), []).append(concern)
    return [_group(members) for members in alike.values()]


def _group(alike: list[Concern]) -> Group:
    """Where each has a command that ends in its own ticker, the first one's stands for them all."""
    first = min(alike, key=lambda concern: concern.ticker or "")
    likewise = " Do likewise for the others." * any(each.remedy != first.remedy for each in alike)
    tickers = sorted(each.ticker for each in alike if each.ticker)
    return Group(replace(first, ticker=None, remedy=first.remedy + likewise), tickers)


def sentences(concerns: Iterable[Concern]) -> list[str]:
    return [str(group) for group in grouped(concerns)]


def listed(names: Sequence[str], most: int = MOST_LISTED) -> str:
    """The first few names, and how many more there are."""
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def command(name: str, *arguments: str) -> str:
    """A lagbook command for a remedy, safe to paste whatever its arguments hold."""
    end_of_options = ["--"] if any(word.startswith("-") for word in arguments) else []
    return f"`{' '.join(['lagbook', name, *end_of_options, *map(shlex.quote, arguments)])}`"
