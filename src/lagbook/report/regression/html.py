"""Regressions as HTML: tables for a notebook, and a page with charts."""

from collections.abc import Mapping, Sequence
from typing import Any

from lagbook.models.regress.analysis import Analysis
from lagbook.report.pages import render
from lagbook.report.regression import figures, tables, words

MOST_CHARTED = 12
"""A page of more tickers than this has their tables only."""


def fragment(analyses: Sequence[Analysis], skipped: Mapping[str, str]) -> str:
    return render("regression_tables", **_content(analyses, skipped, charted=False))


def page(analyses: Sequence[Analysis], skipped: Mapping[str, str]) -> str:
    content = _content(analyses, skipped, charted=len(analyses) <= MOST_CHARTED)
    return render("regression", most_charted=MOST_CHARTED, **content)


def _content(
    analyses: Sequence[Analysis], skipped: Mapping[str, str], charted: bool
) -> dict[str, Any]:
    results = [
        {
            "ticker": analysis.fit["ticker"],
            "equation": words.equation_parts(analysis),
            "penalty": tables.number(analysis.fit["penalty"], 4) * (len(analysis.equations) > 1),
            "facts": words.facts(analysis),
            "warnings": words.warnings(analysis),
            "notes": words.notes(analysis),
            "blocks": tables.blocks(analysis),
            "charts": figures.charts(analysis) if charted else [],
        }
        for analysis in analyses
    ]
    return {
        "formula": words.formula_parts(analyses[0]),
        "results": results,
        "comparison": tables.comparison(analyses) if len(analyses) > 1 else None,
        "skipped": skipped,
    }
