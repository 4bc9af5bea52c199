"""A user's paths made safe for SQL, and text for messages."""

import glob
from collections.abc import Sequence
from pathlib import Path

from lagbook.sql import literal


def path_literal(path: Path) -> str:
    """A path that DuckDB takes for this one file, never for a pattern or a URL."""
    return literal(glob.escape(str(path.absolute())))


def plain(text: str, limit: int = 40) -> str:
    """Text on one short line, without control characters."""
    text = "".join(c if c.isprintable() else " " for c in text[: limit + 1])
    return text if len(text) <= limit else text[:limit] + "…"


def shown(cell: str) -> str:
    return f'"{plain(cell)}"'


def some(names: Sequence[str], limit: int = 6) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(plain(name) for name in names[:limit]) + more
