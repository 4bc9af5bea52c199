"""A user's text, made short and safe for a message."""

from collections.abc import Sequence


def plain(text: str, limit: int = 40) -> str:
    """Text on one short line, without control characters."""
    text = "".join(c if c.isprintable() else " " for c in text[: limit + 1])
    return text if len(text) <= limit else text[:limit] + "…"


def shown(cell: str) -> str:
    return f'"{plain(cell)}"'


def some(names: Sequence[str], limit: int = 6) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(plain(name) for name in names[:limit]) + more
