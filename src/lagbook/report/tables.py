"""The morning report's tables: their first rows as text, and all of them for the page's script."""

import json
from dataclasses import dataclass, replace

import numpy as np

from lagbook import sql
from lagbook.report.columns import COLUMNS, FIT_NOTE, Column
from lagbook.report.formats import number
from lagbook.report.packing import packed, planes
from lagbook.report.scope import Scope
from lagbook.store.connection import arrays

STATIC_ROWS = 150
"""Rows written into the page itself, for readers without JavaScript."""
EXACT_ROWS = 5000
"""A longer table's numbers keep five of their eight bytes, which is about eight digits."""

_RELATIONS = {"pooled": "scoreboard", "by_ticker": "scoreboard"}
_IDLE = {"remark": "", "quantity": "ret", "quoted_in": "", "currency": ""}
"""A column is left out if all its rows have this value."""


@dataclass(frozen=True)
class SortableTable:
    id: str
    title: str
    columns: dict[str, Column]
    count: int
    static_rows: list[tuple[str, ...]]
    texts: str
    """Packed JSON: a list for each column of text."""
    numbers: str
    """Packed `planes` of the other columns, one column after another."""
    query: str


def table(
    scope: Scope, name: str, title: str, id: str = "", *, whole: bool = False, **values: object
) -> SortableTable:
    """Run sql/report/NAME.sql. A `whole` table has every row in the page itself."""
    query = scope.query(name, **values)
    fetched = arrays(scope.con, query)
    count = len(next(iter(fetched.values())))
    columns, numbers, texts = {}, {}, {}
    for field, found in fetched.items():
        column = _described(field, name)
        if column.numeric:
            numbers[field] = np.ma.filled(found.astype(float), np.nan)
        else:
            written = _sparklines(found) if column.format == "spark" else _as_text(found)
            if field in _IDLE and written.count(_IDLE[field]) == count:
                continue
            texts[field] = written
        columns[field] = column
    shown = count if whole else STATIC_ROWS
    cells = [
        [number(value, column.format) for value in numbers[field][:shown].tolist()]
        if column.numeric
        else texts[field][:shown]
        for field, column in columns.items()
    ]
    kept = 8 if count <= EXACT_ROWS else 5
    return SortableTable(
        id or name,
        title,
        columns,
        count,
        list(zip(*cells, strict=True)),
        packed(json.dumps(list(texts.values()), separators=(",", ":")).encode()),
        packed(b"".join(planes(column, kept) for column in numbers.values()), is_noise=True),
        query,
    )


def _described(field: str, table: str) -> Column:
    column = FIT_NOTE if field == "remark" and table in ("fits", "coefficients") else COLUMNS[field]
    meaning = column.meaning or sql.meanings(_RELATIONS.get(table, table))[field]
    return replace(column, meaning=meaning)


def _as_text(values: np.ndarray) -> list[str]:
    """Of a column of text or of dates. A missing value is empty."""
    known = np.ma.getdata(values)
    if known.dtype.kind == "M":
        known = np.datetime_as_string(known, "D")
    return np.where(np.ma.getmaskarray(values), "", known).tolist()


def _sparklines(histories: np.ndarray) -> list[str]:
    """A letter for each point of each list, from a (its lowest) to q (its highest)."""
    lines = np.full(len(histories), "", object)
    has_history = ~np.ma.getmaskarray(histories)
    if has_history.any():
        lists = np.ma.getdata(histories)[has_history]
        lengths = np.fromiter(map(len, lists), int)
        ends = lengths.cumsum()
        points, starts = np.concatenate(lists), ends - lengths
        low, high = (f.reduceat(points, starts).repeat(lengths) for f in (np.fmin, np.fmax))
        with np.errstate(invalid="ignore"):
            levels = np.nan_to_num(np.floor(16 * (points - low) / (high - low) + 0.5), nan=8)
        letters = (levels + ord("a")).astype(np.uint8).tobytes().decode()
        lines[has_history] = [letters[a:b] for a, b in zip(starts, ends, strict=True)]
    return lines.tolist()
