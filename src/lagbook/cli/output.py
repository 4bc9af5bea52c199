"""Rows as JSON and CSV."""

import csv
import json
import math
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import count
from typing import Any

from lagbook.errors import InputError

Records = Iterable[Sequence[Any]]
Printer = Callable[[Sequence[str], Records], None]
"""Takes the columns' names and the rows."""


def printer(as_csv: bool, json: bool) -> Printer | None:
    """The one that --csv or --json asks for, if either does."""
    if as_csv and json:
        raise InputError("Choose one of --csv and --json.")
    return _print_csv if as_csv else _print_json if json else None


def as_json(value: Any) -> str:
    return json.dumps(_plain(value), ensure_ascii=False, allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date | time):
        return value.isoformat()
    return value if value is None or isinstance(value, str | int) else str(value)


def _print_json(names: Sequence[str], rows: Records) -> None:
    names = _distinct(names)
    sys.stdout.write("[")
    for number, row in enumerate(rows):
        sys.stdout.write((",\n " if number else "") + as_json(dict(zip(names, row, strict=True))))
    sys.stdout.write("]\n")


def _distinct(names: Sequence[str]) -> list[str]:
    """An object holds a key once, so a second `ret` becomes `ret_1`, as in DuckDB's frames."""
    keys: list[str] = []
    for name in names:
        numbered = (f"{name}_{number}" for number in count(1))
        spare = (key for key in numbered if key not in names and key not in keys)
        keys.append(next(spare) if name in keys else name)
    return keys


def _print_csv(names: Sequence[str], rows: Records) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_inert, names))
    writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return (
        f"'{cell}"
        if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        else cell
    )
