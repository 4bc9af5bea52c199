"""The morning in a few lines: the top of the report, and the digest."""

from lagbook.report.scope import Row, Scope
from lagbook.report.summary.market import moves, volatility
from lagbook.report.summary.portfolios import portfolios
from lagbook.report.summary.rewrites import rewrites
from lagbook.report.summary.skill import skill
from lagbook.report.summary.topic import Topic


def summarise(scope: Scope, board: list[Row]) -> list[Topic]:
    """`board` has the rows of sql/report/board.sql."""
    tickers = scope.rows("moves")
    topics = moves(scope, tickers), portfolios(scope), rewrites(scope), volatility(tickers)
    return [*filter(None, topics), skill(board)]
