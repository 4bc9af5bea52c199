"""The morning report's tables: their first rows as text, and all of them for the page's script."""

import json
from dataclasses import dataclass, replace

import numpy as np

from lagbook import sql
from lagbook.report.columns import COLUMNS, FIT_NOTE, Column
from lagbook.report.formats import number
from lagbook.report.packing import packed, planes
from lagbook.report.scope import Scope

STATIC_ROWS = 150
"""Rows written into the page itself, for readers without JavaScript."""
EXACT_ROWS = 5000
"""A longer table's numbers keep five of their eight bytes, which is about eight digits."""

# A sparkline is a letter for each point, from a (lowest) to q (highest).
_SPARK = (
    "array_to_string([chr(97 + coalesce(round(16 * (x - lowest) / nullif(highest - lowest, 0)), 8)"
    "::integer) for x in history], '')"
)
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
    found = scope.con.sql(query)
    columns = {field: _described(field, name) for field in found.columns}
    if "history" in columns:
        found = found.project("*, list_min(history) as lowest, list_max(history) as highest")
    arrays = found.project(", ".join(map(_fetched, columns))).fetchnumpy()
    count = len(arrays[found.columns[0]])
    for field, idle in _IDLE.items():
        if field in arrays and (arrays[field] == idle).all():
            del columns[field]

    numbers = {
        field: np.ma.filled(arrays[field], np.nan)
        for field, column in columns.items()
        if column.numeric
    }
    texts = {field: arrays[field].tolist() for field in columns if field not in numbers}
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


def _fetched(field: str) -> str:
    name, column = sql.identifier(field), COLUMNS[field]
    if column.numeric:
        return f"{name}::double as {name}"
    text = _SPARK if column.format == "spark" else f"{name}::varchar"
    return f"coalesce({text}, '') as {name}"
