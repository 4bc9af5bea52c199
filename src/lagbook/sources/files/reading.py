"""What was read from a file."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from lagbook.sources.files.quoting import plain, some
from lagbook.wording import counted


@dataclass(frozen=True)
class Reading:
    path: Path
    tickers: list[str]  # sorted
    first: date
    last: date
    rows: int
    columns: dict[str, str]  # our name → the file's header (the first ticker's, in a wide file)
    left_out: dict[str, int]  # reason → rows
    as_traded: bool  # adj_close is a copy of close, and the file's actions are yet to be applied
    ignored: list[str] = field(default_factory=list)  # the headers of the columns not read
    renamed_from: str | None = None  # the file's own ticker, if the caller gave another
    dates_moved: bool = False  # bars stamped on the evening before were given their own day

    def describe(self) -> str:
        """A few lines for the user, however many tickers there are."""
        columns = (
            name if header.casefold() == name else f"{name} ← {plain(header) or '(unnamed)'}"
            for name, header in self.columns.items()
        )
        lines = [
            f"{plain(self.path.name, 255)}: {counted(self.rows, 'bar')}, "
            f"{self.first} to {self.last}",
            f"  tickers: {some(self.tickers)}"
            + (f" (named {plain(self.renamed_from)} in the file)" if self.renamed_from else ""),
            f"  columns: {', '.join(columns)}",
        ]
        if self.ignored:
            lines.append(f"  columns ignored: {some(self.ignored, 30)}")
        if self.dates_moved:
            lines.append(
                "  dates: bars stamped the evening before or morning after get their own day"
            )
        if self.left_out:
            reasons = (f"{reason} ({count:,})" for reason, count in self.left_out.items())
            lines.append(f"  rows left out: {', '.join(reasons)}")
        if self.as_traded:
            lines.append("  no adjusted close: it is computed from the dividends and splits")
        elif "adj_close" not in self.columns:
            lines.append("  no adjusted close: the close is taken as adjusted")
        return "\n".join(lines)
