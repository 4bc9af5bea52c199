"""What was rewritten in the stored prices since the previous trading day's report."""

from collections import Counter

from lagbook.report.formats import number
from lagbook.report.scope import Row, Scope
from lagbook.report.summary.topic import Item, Topic
from lagbook.wording import counted, in_words

MOST_REWRITES = 5
TITLE = "What was rewritten"
_FIELDS = {"adj_close": "adjusted close", "ret": "log return"}


def rewrites(scope: Scope) -> Topic:
    (runs,) = scope.rows("news_runs")
    rows = scope.rows("rewrites", first_run=runs["first_run"] or 0)
    if not rows and not runs["voided"]:
        return Topic("rewrites", TITLE, "No stored price has changed.")
    kinds: Counter[str] = Counter()
    for row in rows:
        for kind in _kinds(row):
            kinds[kind] += row["changes"] if kind == "correction" else 1
    found = in_words([counted(count, kind) for kind, count in kinds.items()]) + "." if rows else ""
    items = [Item(row["ticker"], (_described(row),), stands_out=True) for row in rows]
    others = list(dict.fromkeys(item.name for item in items[MOST_REWRITES:]))
    lead = f"{found} {_effect(runs, rows)}".strip()
    return Topic("rewrites", TITLE, lead, items[:MOST_REWRITES], others=others)


def _kinds(row: Row) -> list[str]:
    if row["kind"] != "rescale":
        return [row["kind"]]
    return [action for action in ("split", "dividend") if row[action]] or ["rescale"]


def _effect(runs: Row, rows: list[Row]) -> str:
    effects = []
    if runs["replaced"] and any(row["kind"] != "rescale" for row in rows):
        effects.append(f"{counted(runs['replaced'], 'backtest forecast')} had to be made again")
    if runs["voided"]:
        effects.append(f"{counted(runs['voided'], 'live forecast')} became void")
    if effects:
        return f"{in_words(effects)}."
    return "No return changed." if all(row["kind"] == "rescale" for row in rows) else ""


def _described(row: Row) -> str:
    first, last, old, new = (
        row[key] for key in ("first_date", "last_date", "old_value", "new_value")
    )
    if row["kind"] == "removal":
        return f"the bar of {last} removed" if first == last else f"bars removed, {first} to {last}"
    field = _FIELDS.get(row["field"], row["field"])
    if row["kind"] == "correction":
        was, now = (number(value, "value") or "nothing" for value in (old, new))
        more = f", and {row['changes'] - 1:,} more" if row["changes"] > 1 else ""
        return f"{field} of {row['date']} corrected from {was} to {now}{more}"
    causes = []
    if split := row["split"]:
        causes.append(f"{split:.4g}-for-1 split" if split > 1 else f"1-for-{1 / split:.4g} split")
    if row["dividend"]:
        causes.append(f"dividend of {row['dividend']:.4g}")
    moved = f"earlier {field}s × {new / old:.4g}" if old and new and old != new else "bars rescaled"
    return f"{in_words(causes)}; {moved}" if causes else f"{moved}, up to {last}"
