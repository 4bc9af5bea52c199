"""Running the checks in sql/checks/ on the bars that changed.

The rules read these temporary relations. Each is defined by its file in sql/checks/working/.

| relation       | one row per                                                    |
|----------------|----------------------------------------------------------------|
| `scope`        | ticker whose bars have changed, with the days to check         |
| `moves`        | bar in that scope, beside the bar before it                    |
| `suspects`     | move that is large or odd, with what is usual before it        |
| `new_findings` | finding of the rules that have run so far                      |
| `unexplained`  | suspect move that none of those findings accounts for          |
"""

from lagbook import sql
from lagbook.store.connection import Connection, value

RULES = (
    "bad_price",
    "bad_close",
    "bad_range",
    "gap",
    "stale_feed",
    "unapplied_split",
    "unit_flip",
    "spike",
    "no_trade",
    "false_dividend",
    "misapplied_dividend",
    "large_move",
    "seam",
)
"""In sql/checks/rules/. Each sees only the moves that the ones before it left unexplained."""

_ONLY_OF_SUSPECTS = {
    *("unapplied_split", "unit_flip", "spike", "no_trade"),
    *("misapplied_dividend", "large_move", "seam"),
}
"""These can find nothing unless some move is suspect, and on most nights none is."""

HISTORY_RULES = ("close_is_open", "tick_bounce")
"""In sql/checks/history/. They describe a ticker's whole history, and change no earlier feature."""


def run_checks(con: Connection) -> None:
    """Check the dirty tickers, inside a transaction.

    It leaves the temporary relations `scope` (ticker, dirty_from) and `checked`, whose bars from
    `dirty_from` on take the place of the stored features.

    New bars are checked with only the bars just before them, and appended. A ticker is done whole
    if they call for a repair, which reaches back through its history, or change an earlier finding.
    """
    con.execute(sql.read("checks/confirm_units"))
    _make(con, "table", "scope")
    _apply_rules(con)
    in_part = "select count(*) from scope where since > first_date"
    before = value(con, in_part)
    con.execute(sql.read("checks/widen_scope"))
    if value(con, in_part) < before:
        _apply_rules(con)
    con.execute(sql.read("checks/working/is_coarse"))
    for rule in HISTORY_RULES:
        _add_findings(con, "history", rule)
    con.execute(sql.read("checks/store"))
    con.execute(f"create or replace temp view checked as {sql.read('features/checked')}")


def drop_working_tables(con: Connection) -> None:
    con.execute("drop view checked; drop view unexplained; drop table moves; drop table suspects")


def _apply_rules(con: Connection) -> None:
    for table in ("moves", "suspects", "new_findings"):
        _make(con, "table", table)
    _make(con, "view", "unexplained")
    has_suspects = value(con, "select count(*) from suspects")
    for rule in RULES:
        if has_suspects or rule not in _ONLY_OF_SUSPECTS:
            _add_findings(con, "rules", rule)
    con.execute(sql.read("checks/accept"))


def _make(con: Connection, kind: str, name: str) -> None:
    con.execute(f"create or replace temp {kind} {name} as {sql.read(f'checks/working/{name}')}")


def _add_findings(con: Connection, folder: str, rule: str) -> None:
    query = sql.read(f"checks/{folder}/{rule}")
    con.execute(f"insert into new_findings by name select *, ? as rule from ({query})", [rule])
