"""Errors that a user can act on. Each message gives the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class LagbookError(Exception):
    """The work could not be done."""

    exit_code = 1


class InputError(LagbookError, ValueError):
    """Bad usage, settings or input file."""

    exit_code = 2


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the valid choice nearest to `word`, or lists the first few."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if match := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[match[0]]}?"
    names = list(by_folded.values())
    return f"Choose from: {', '.join(names[:16])}{', …' if len(names) > 16 else ''}."
