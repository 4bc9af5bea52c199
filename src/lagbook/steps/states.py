"""Each ticker's state: whether the bar that is due has come, and can be used."""

from collections.abc import Sequence

from lagbook import sql
from lagbook.store.runs import Run
from lagbook.store.tickers import coverage


def update_states(run: Run, asked: Sequence[str] = ()) -> None:
    """`asked` are tickers wanted on this run, whatever the settings name."""
    con = run.con
    needed = list({*run.config.needed(list(coverage(con))), *asked})
    con.execute(
        "delete from internal.tickers where first_date is null and not list_contains(?, ticker)",
        [needed],
    )
    now = run.started_at.timestamp() if run.config.source.online else None
    con.execute(sql.read("checks/states"), {"needed": needed, "now": now})
