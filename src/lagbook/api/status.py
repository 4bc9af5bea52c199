"""A workspace's state, in a few lines."""

from lagbook import clock
from lagbook.concerns import sentences
from lagbook.steps.attention import current_concerns, is_running
from lagbook.store.nights import last_night
from lagbook.store.reading import reader
from lagbook.store.workspace import Workspace


def describe(workspace: Workspace) -> list[str]:
    if workspace.settings.exists() and not workspace.published.exists():
        lost = "lagbook.duckdb is missing. Run `lagbook publish` to write it again."
        state = lost if last_night(workspace) else "No results yet. Run `lagbook run`."
        return [*sentences(current_concerns(workspace, None)), state]
    with reader(workspace) as con:

        def counts(query: str) -> str:
            return ", ".join(f"{n:,} {word}" for word, n in con.execute(query).fetchall()) or "none"

        lines = [
            f"Last run   {run_id}, {command}: {status}, {finished:%Y-%m-%d %H:%M} UTC"
            for run_id, command, status, finished in con.execute(
                "select run_id, command, status, timezone('UTC', finished_at) from main.runs "
                "where finished_at is not null and command <> 'report' order by run_id desc limit 1"
            ).fetchall()
        ]
        for (newest,) in con.execute(
            "select max(last_date) as day from main.tickers having day is not null"
        ).fetchall():
            lines.append(f"Newest bar {newest}, {(clock.now().date() - newest).days:,} days ago")
        lines += [
            "Tickers    "
            + counts("select state, count(*) from main.tickers group by all order by all"),
            "Fits       "
            + counts("select status, count(*) from main.fits group by all order by all"),
            "Findings   "
            + counts("select action, count(*) from main.problems group by all order by all"),
        ]
        attention = sentences(current_concerns(workspace, con))
    if is_running(workspace):
        attention.append("A run is under way. These are the results from before it.")
    return [*lines, "", *(attention or ["Nothing needs attention."])]
