"""What moved, and where volatility is rising."""

from statistics import median

from lagbook.report.formats import number
from lagbook.report.scope import Row, Scope
from lagbook.report.summary.topic import Item, Topic

MOST_MOVES, MOST_RISES = 7, 5
LEAST_SCALE = 4
"""The sigmas that fill a bar, unless a move is larger."""
RISE = 1.2
"""Volatility is rising if it has grown by this factor in a week."""


def moves(scope: Scope, rows: list[Row]) -> Topic:
    moved = [row for row in rows if row["move"] is not None]
    if not moved:
        return Topic("moves", "What moved", "No ticker has a new return that has been modelled.")
    rose, fell = (sum(sign * row["move"] > 0 for row in moved) for sign in (1, -1))
    lead = f"{rose:,} rose and {fell:,} fell."
    if judged := [row["broke"] for row in rows if row["broke"] is not None]:
        band = "95% band" if scope.near == 1 else f"95% band of {scope.near} trading days before"
        lead = (
            f"{sum(map(bool, judged)):,} of {len(judged):,} closed outside the {band}, "
            f"against {round(0.05 * len(judged), 2):g} expected. {lead}"
        )
    scale = max(LEAST_SCALE, abs(moved[0]["last_sigmas"] or 0))
    items = [
        Item(
            row["ticker"],
            (
                number(row["move"], "change"),
                number(row["last_sigmas"], "sigmas"),
                _note(scope, row),
            ),
            (row["last_sigmas"] or 0) / scale,
            bool(row["broke"]),
        )
        for row in moved[:MOST_MOVES]
    ]
    named = {item.name for item in items}
    others = [row["ticker"] for row in rows if row["broke"] and row["ticker"] not in named]
    return Topic("moves", "What moved", lead, items, rest="Also outside", others=others)


def _note(scope: Scope, row: Row) -> str:
    """A market that was shut on the report's day has an earlier day's move."""
    band = f"{row['broke']} its band" if row["broke"] else ""
    return f"{band} on {row['date']}".strip() if row["date"] != scope.day else band


def volatility(rows: list[Row]) -> Topic | None:
    known = [row for row in rows if row["volatility"] and row["volatility_before"]]
    if not known:
        return None
    growth = {row["ticker"]: row["volatility"] / row["volatility_before"] for row in known}
    known.sort(key=lambda row: -growth[row["ticker"]])
    rising = [row for row in known if growth[row["ticker"]] >= RISE]
    now, before = (median(row[key] for row in known) for key in ("volatility", "volatility_before"))
    count = f"{len(rising):,} of {len(known):,}" if rising else "none"
    lead = (
        f"The median ticker's is {now:.0%} a year, from {before:.0%} a week ago. "
        f"It has risen by {RISE - 1:.0%} or more for {count}."
    )
    items = [
        Item(
            row["ticker"],
            (
                f"{row['volatility_before']:.0%} → {row['volatility']:.0%}",
                f"×{growth[row['ticker']]:.1f}",
            ),
        )
        for row in rising[:MOST_RISES]
    ]
    others = [row["ticker"] for row in rising[MOST_RISES:]]
    return Topic("volatility", "Volatility", lead, items, others=others)
