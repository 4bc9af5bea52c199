"""Which models have skill, for each quantity."""

from itertools import groupby

from lagbook.report.scope import Row
from lagbook.report.summary.topic import Item, Topic
from lagbook.wording import counted, in_words

TOO_EARLY = "It is too early to judge any model against {}."


def judged_mode(board: list[Row]) -> str:
    """Live once there are enough live scores to test, and until then the backtest."""
    tested = [row["mode"] for row in board if row["p"] is not None]
    modes = tested or [row["mode"] for row in board if row["mode"] == "backtest"]
    return max(modes, default="live" if board else "backtest")


def skill(board: list[Row]) -> Topic:
    items = [
        _verdict(quantity, list(rows))
        for quantity, rows in groupby(board, lambda row: row["quantity"])
    ]
    return Topic("skill", "Skill", items=items or [_verdict("ret", [])])


def _verdict(quantity: str, board: list[Row]) -> Item:
    name, yardstick = ("return", "the random walk") if quantity == "ret" else (quantity, "naive")
    mode = judged_mode(board)
    tested = [row for row in board if row["mode"] == mode and row["p"] is not None]
    if not tested:
        return Item(name, (TOO_EARLY.format(yardstick),))
    days = max(row["days"] for row in tested)
    evidence = f"{days:,} trading days of {'live forecasts' if mode == 'live' else 'backtest'}"

    def named(verdict: str) -> list[str]:
        return list(dict.fromkeys(row["model"] for row in tested if row["verdict"] == verdict))

    if better := named("better"):
        sentence = f"{in_words(better)} beat{'s' * (len(better) == 1)} {yardstick} over {evidence}"
        if quantity == "ret":
            sentence += ", which is rare enough to check the data first"
        else:
            wins = [row for row in tested if row["verdict"] == "better"]
            best = min(wins, key=lambda row: (row["horizon"], row["rmse_vs_naive"]))
            sentence += f", with errors {1 - best['rmse_vs_naive']:.1%} smaller"
            sentence += f" {counted(best['horizon'], 'day')} ahead"
        return Item(name, (f"{sentence}.",), stands_out=True)
    sentence = f"No model beats {yardstick} over {evidence}"
    if singles := {ticker for row in tested for ticker in row["better_on"]}:
        sentence += f", except on {counted(len(singles), 'single ticker')}"
    if worse := named("worse"):
        sentence += f", and {in_words(worse)} {'does' if len(worse) == 1 else 'do'} worse"
    return Item(name, (f"{sentence}.",))
