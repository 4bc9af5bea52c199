"""What each step hands to the next, and how a whole run went."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from lagbook.concerns import Concern, sentences

Changed = dict[str, date]
"""Tickers, each with the first day that changed."""


@dataclass(frozen=True)
class Fetched:
    bars: int = 0
    """New bars stored."""
    changed: Changed = field(default_factory=dict)
    """The bars that wait to be checked."""


@dataclass(frozen=True)
class Outcome:
    """How a run went."""

    run_id: int
    as_of: date | None = None
    bars: int = 0
    """New bars stored."""
    forecasts: int = 0
    """Forecasts added to the ledger."""
    concerns: tuple[Concern, ...] = ()
    report: Path | None = None

    @property
    def status(self) -> str:
        """`ok`, or `partial` if a concern left some of the work undone."""
        return "partial" if any(c.severity == "problem" for c in self.concerns) else "ok"

    @property
    def attention(self) -> list[str]:
        """What needs a person, a sentence each."""
        return sentences(self.concerns)

    @property
    def summary(self) -> str:
        day = f" to {self.as_of}" if self.as_of else ""
        return f"Run {self.run_id}{day}: {self.bars:,} new bars, {self.forecasts:,} new forecasts."

    @property
    def exit_code(self) -> int:
        return 3 if self.status == "partial" else 0
