"""Regressions as text for the terminal."""

from collections.abc import Mapping, Sequence

from lagbook.models.regress.analysis import Analysis
from lagbook.report.regression import tables, words


def as_text(analyses: Sequence[Analysis], skipped: Mapping[str, str]) -> str:
    """`skipped` has the reason for each ticker that was not fitted."""
    parts = [_result(analysis) for analysis in analyses]
    if len(analyses) > 1:
        parts.append(_table(tables.comparison(analyses)))
    reasons = [f"{ticker} was not fitted. {reason}" for ticker, reason in skipped.items()]
    return "\n\n\n".join([*parts, "\n".join(reasons)]).rstrip()


def _result(analysis: Analysis) -> str:
    heading = f"{' '.join(words.formula_parts(analysis))}\n{words.facts(analysis)}"
    remarks = "\n".join([*words.notes(analysis), *words.warnings(analysis)])
    return "\n\n".join([heading, *map(_table, tables.blocks(analysis)), remarks]).rstrip()


def _table(block: tables.Block) -> str:
    widths = [max(map(len, column)) for column in zip(block.head, *block.rows, strict=True)]
    lines = [block.title]
    for first, *others in (block.head, ["─" * width for width in widths], *block.rows):
        cells = (cell.rjust(width) for cell, width in zip(others, widths[1:], strict=True))
        lines.append("  ".join([first.ljust(widths[0]), *cells]))
    return "\n".join([*lines, block.remark]).rstrip()
