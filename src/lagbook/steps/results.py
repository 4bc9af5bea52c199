"""What each step hands to the next, and how a whole run went."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from lagbook.concerns import Concern, listed, sentences

Changed = dict[str, date]
"""Tickers, each with the first day that changed."""


@dataclass(frozen=True)
class Fetched:
    bars: int = 0
    """New bars stored."""
    changed: Changed = field(default_factory=dict)
    """The bars that wait to be checked."""

    def __str__(self) -> str:
        return f"{self.bars:,} new bars; {_described(self.changed)} to check."


@dataclass(frozen=True)
class Checked:
    changed: Changed = field(default_factory=dict)
    """The features that are new, gone or different. A rescale changes none."""
    voided: int = 0
    """Live forecasts that became void."""

    def __str__(self) -> str:
        return f"Features changed for {_described(self.changed)}; {self.voided:,} forecasts voided."


@dataclass(frozen=True)
class Renewed:
    """Of the user's series, or of the feature files."""

    what: str
    count: int
    renewed: list[str]
    """Those that were read or built again, because their inputs had changed."""

    def __str__(self) -> str:
        return f"{self.count:,} {self.what}; renewed: {listed(self.renewed) or 'none'}."


@dataclass(frozen=True)
class Forecasted:
    as_of: date | None = None
    """The newest origin."""
    written: int = 0
    replaced: int = 0
    """Backtest forecasts that were dropped, because their inputs had changed."""

    def __str__(self) -> str:
        return f"{self.written:,} forecasts written, in the place of {self.replaced:,} stale ones."


@dataclass(frozen=True)
class Scored:
    rows: int = 0
    """Rows of the scoreboard."""

    def __str__(self) -> str:
        return f"The scoreboard has {self.rows:,} rows."


@dataclass(frozen=True)
class Measured:
    portfolios: int = 0
    """Those that could be valued."""
    live: int = 0
    """Live rows of `risk` added."""
    backtest: int = 0
    """Backtest rows made."""

    def __str__(self) -> str:
        rows = f"{self.live:,} live and {self.backtest:,} backtest rows"
        return f"{self.portfolios:,} portfolios valued, with {rows}."


@dataclass(frozen=True)
class Reported:
    path: Path
    news: str
    """The page's summary of the morning, as text."""

    def __str__(self) -> str:
        return str(self.path)


def _described(changed: Changed) -> str:
    if not changed:
        return "no ticker"
    return f"{listed(sorted(changed))} from {min(changed.values())}"


@dataclass(frozen=True)
class Outcome:
    """How a run went."""

    run_id: int
    as_of: date | None = None
    bars: int = 0
    """New bars stored."""
    forecasts: int = 0
    """Forecasts written to the ledger."""
    concerns: tuple[Concern, ...] = ()
    report: Path | None = None
    tickers: tuple[str, ...] = ()
    """The tickers that the run dealt with."""
    news: str = field(default="", repr=False)
    """The report's summary of the morning, as text."""

    @classmethod
    def of(
        cls, run_id: int, fetched: Fetched | None = None, forecasted: Forecasted | None = None
    ) -> "Outcome":
        made = forecasted or Forecasted()
        return cls(run_id, made.as_of, fetched.bars if fetched else 0, made.written)

    def __str__(self) -> str:
        return self.summary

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
