"""Each portfolio's result and risk."""

from lagbook.concerns import listed
from lagbook.report.formats import number
from lagbook.report.scope import Row, Scope
from lagbook.report.summary.topic import Item, Topic


def portfolios(scope: Scope) -> Topic | None:
    if not (rows := scope.rows("portfolio_summary")):
        return None
    days = rows[0]["horizon"]
    ahead = "next day's 95% VaR" if days == 1 else f"next {days} days' 95% VaR"
    heads = ("value", "last day", ahead, "most risk")
    items = [
        Item(
            row["portfolio"],
            (
                f"{number(row['value'], 'money')} {row['currency']}".strip(),
                number(row["last_pnl"], "gain"),
                number(row["var95"], "money"),
                f"{row['riskiest']} {row['risk_share']:.0%}" if row["riskiest"] else "",
            ),
            stands_out=True,
        )
        for row in rows
    ]
    notes = " ".join(note for row in rows for note in _notes(scope, row))
    judged = all(row["is_whole"] for row in rows)
    lead = notes or ("No loss exceeded its value at risk." if judged else "")
    return Topic("books", "Portfolios", lead, items, heads)


def _notes(scope: Scope, row: Row) -> list[str]:
    notes, name = [], row["portfolio"]
    if row["origin"] != scope.day:
        notes.append(f"{name} is valued as of {row['origin']}.")
    if row["left_out"]:
        notes.append(f"{name}'s last day leaves out {listed(row['left_out'])}.")
    if row["beyond_95"]:
        level = 99 if row["beyond_99"] else 95
        so_far = "" if row["is_whole"] else " on its other holdings"
        notes.append(f"{name} lost more than its {level}% value at risk{so_far}.")
    return notes
