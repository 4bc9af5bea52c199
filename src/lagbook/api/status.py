"""A workspace's state, in a few lines."""

from lagbook import clock, sql
from lagbook.concerns import ALL_CLEAR, sentences
from lagbook.steps.attention import current_concerns, is_running
from lagbook.store.connection import Connection
from lagbook.store.nights import last_night
from lagbook.store.reading import reader
from lagbook.store.tickers import coverage
from lagbook.store.workspace import Workspace
from lagbook.wording import counted


def describe(workspace: Workspace) -> list[str]:
    if workspace.settings.exists() and not workspace.published.exists():
        lost = "lagbook.duckdb is missing. Run `lagbook publish` to write it again."
        state = lost if last_night(workspace) else "No results yet. Run `lagbook run`."
        return [*sentences(current_concerns(workspace, None)), state]
    with reader(workspace) as con:
        lines = [*_last_run(con), *_newest_bar(con), *_counts(con)]
        attention = sentences(current_concerns(workspace, con))
    if is_running(workspace):
        attention.append("A run is under way. These are the results from before it.")
    return [*lines, "", *(attention or [ALL_CLEAR])]


def _last_run(con: Connection) -> list[str]:
    runs = con.execute(sql.read("status/last_run")).fetchall()
    return [
        f"Last run   {run_id}, {command}: {status}, {finished:%Y-%m-%d %H:%M} UTC"
        for run_id, command, status, finished in runs
    ]


def _newest_bar(con: Connection) -> list[str]:
    if not (newest := max((last for _, last in coverage(con).values()), default=None)):
        return []
    days = (clock.now().date() - newest).days
    age = f"{counted(abs(days), 'day')} {'ago' if days > 0 else 'ahead'}" if days else "today"
    return [f"Newest bar {newest}, {age}"]


def _counts(con: Connection) -> list[str]:
    counts: dict[str, list[str]] = {"Tickers": [], "Fits": [], "Findings": []}
    for subject, word, count in con.execute(sql.read("status/counts")).fetchall():
        counts[subject].append(f"{count:,} {word}")
    return [f"{subject:<10} {', '.join(found) or 'none'}" for subject, found in counts.items()]
