"""A user's text made safe for SQL and for messages.

Values are quoted into SQL because passing a parameter makes DuckDB import pandas.
"""

import glob
from collections.abc import Sequence
from pathlib import Path


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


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
