"""The morning report's tables. Each figure is turned into text once, in SQL."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from lagbook import sql
from lagbook.sql import literal
from lagbook.store.connection import Connection

STATIC_ROWS = 150
"""Rows written into the page itself, for readers without JavaScript."""

_FORMATS = {
    "text": "{0}::varchar",
    "count": "format('{{:,}}', {0})",
    "ratio": "printf('%.4f', {0})",
    "two": "printf('%.2f', {0})",
    "share": "printf('%.1f%%', 100 * {0})",
    "percent": "printf('%.2f%%', round(100 * {0}, 2) + 0)",
    "p": "if({0} < 0.001, '<0.001', printf('%.3f', {0}))",
    "digits": "if(abs({0}) between 1e-6 and 1e-4, printf('%.7f', {0}), printf('%#.4g', {0}))",
    "value": "printf('%.7g', {0})",
    "price": "case when {0} >= 10 then format('{{:,.2f}}', {0}) else printf('%#.5g', {0}) end",
    # A sparkline is a letter for each point, from a (lowest) to q (highest).
    "spark": "array_to_string([chr(97 + coalesce(round(16 * (x - list_min({0})) "
    "/ nullif(list_max({0}) - list_min({0}), 0)), 8)::integer) for x in {0}], '')",
}


@dataclass(frozen=True)
class Column:
    label: str
    format: str = "text"
    meaning: str = ""
    """By default, the database's comment on the column."""
    group: str = ""

    @property
    def numeric(self) -> bool:
        return self.format not in ("text", "spark")


_COLUMNS = {
    "ticker": Column("Ticker"),
    "model": Column("Model"),
    "horizon": Column("Days ahead", "count"),
    "mode": Column("Mode"),
    "verdict": Column("Verdict"),
    "rmse_vs_naive": Column("RMSE ÷ naive", "ratio"),
    "ratio_low": Column("low", "ratio", group="95% interval"),
    "ratio_high": Column("high", "ratio", group="95% interval"),
    "p": Column("p", "p"),
    "q": Column("q", "p"),
    "rmse": Column("RMSE", "percent"),
    "mae": Column("MAE", "percent"),
    "hit_rate": Column("Direction right", "share"),
    "cover80": Column("80%", "share", group="Inside the band"),
    "cover95": Column("95%", "share", group="Inside the band"),
    "n": Column("n", "count"),
    "regime": Column("Market"),
    "origin": Column("From"),
    "origin_close": Column("Adj. close", "price"),
    "stress": Column("Stress", "two"),
    "status": Column("Status"),
    "r2": Column("in sample", "percent", group="R²"),
    "oos_r2": Column("out of sample", "percent", group="R²"),
    "sigma": Column("Residual σ", "digits"),
    "ljung_box_p": Column("Ljung–Box p", "p"),
    "penalty": Column("λ", "digits"),
    "remark": Column(
        "Note",
        meaning="Not identified: the data cannot tell the term from others, so its value means "
        "little. Explanatory: the model uses same-day data and forecasts nothing.",
    ),
    "term": Column("Term"),
    "estimate": Column("Estimate", "digits"),
    "std_error": Column("Std. error", "digits"),
    "t": Column("t", "two"),
    "ci_low": Column("low", "digits", group="95% interval"),
    "ci_high": Column("high", "digits", group="95% interval"),
    "history": Column("Past year", "spark", "The estimate at the start of each month, then today."),
    "kind": Column("Kind"),
    "first_date": Column("From"),
    "date": Column("Date"),
    "field": Column("Column"),
    "old_value": Column("Was", "value"),
    "new_value": Column("Now", "value"),
    "run_id": Column("Run", "count"),
    "rule": Column("Check"),
    "action": Column("Action"),
    "detail": Column("What was seen"),
}
_COLUMNS |= {
    f"{reach}_{end}": Column(f"{end[2:]}% {'low' if end[0] == 'l' else 'high'}", "price")
    for reach in ("near", "far")
    for end in ("lo95", "lo80", "hi80", "hi95")
}
_RELATIONS = {"pooled": "scoreboard", "by_ticker": "scoreboard"}


@dataclass(frozen=True)
class SortableTable:
    id: str
    title: str
    columns: dict[str, Column]
    count: int
    first_rows: list[list[str]]
    rows_json: str
    query: str


def table(
    con: Connection, name: str, title: str, id: str = "", **values: str | int
) -> SortableTable:
    """Run queries/NAME.sql. The values go into its text, so that the page can show it whole."""
    query = (Path(__file__).parent / "queries" / f"{name}.sql").read_text(encoding="utf-8")
    for key, value in values.items():
        query = query.replace(f"${key}", literal(value) if isinstance(value, str) else str(value))
    meanings = sql.meanings(_RELATIONS.get(name, name))
    columns = {}
    for field in con.sql(query).columns:
        column, (reach, _, end) = _COLUMNS[field], field.partition("_")
        if reach in ("near", "far"):
            days = values[reach]
            group = "Next trading day" if days == 1 else f"In {days} trading days"
            columns[field] = replace(column, group=group, meaning=meanings[end])
        else:
            columns[field] = replace(column, meaning=column.meaning or meanings[field])
    if name == "outlook" and values["near"] == values["far"]:
        columns = {
            field: column for field, column in columns.items() if not field.startswith("far")
        }
    cells = ", ".join(
        f"coalesce({_FORMATS[c.format].format(field)}, '')" for field, c in columns.items()
    )
    rows = [
        row
        for (row,) in con.execute(f"select to_json([{cells}])::varchar from ({query})").fetchall()
    ]
    first_rows = [json.loads(row) for row in rows[:STATIC_ROWS]]
    return SortableTable(
        id or name, title, columns, len(rows), first_rows, f"[{','.join(rows)}]", query
    )
