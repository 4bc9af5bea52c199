"""What a regression says of its rows: how many it left out and why, and which it doubts."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from lagbook.api.evaluation import Evaluated
from lagbook.formula import Formula, Variable
from lagbook.models.base import Bools, Floats, Ints
from lagbook.models.regress.sample import Sample
from lagbook.store.findings import Finding
from lagbook.variables import PRICES

_MOST_NAMED = 3
_MUCH_BOUNCE = 0.05
_OF_THE_RANGE = ("open", "high", "low", "intraday", "overnight", "hl_range")
_OF_TWO_BARS = ("ret", "overnight", "volatility")
_CHECKED = (*_OF_THE_RANGE, *_OF_TWO_BARS, "close", "adj_close")
"""The variables that a check can leave without a value."""


@dataclass(frozen=True)
class RowRemarks:
    left_out: int
    """How many rows in range are incomplete."""
    left_out_because: str | None
    by_checks: list[str]
    """The sentences of that reason which say what the checks found."""
    warning: str | None


def remarks_on(
    formula: Formula, sample: Sample, rows: Evaluated, findings_of: Callable[[str], list[Finding]]
) -> RowRemarks:
    """`rows` has the values of the formula's `checked_variables`."""
    in_range = sample.in_fit if sample.in_test is None else sample.in_fit | sample.in_test
    count, by_checks, warning = int((in_range & ~sample.complete).sum()), [], None
    if rows.day is not None and rows.ticker:
        if count:
            values = {variable: rows.extras[variable] for variable in checked_variables(formula)}
            by_checks = _by_checks(values, rows.day, in_range, rows.ticker, findings_of)
        days = rows.day[in_range & sample.complete]
        doubts = [
            _bounce(findings_of(rows.ticker), days) if formula.predictive else None,
            *(_jump(ticker, findings_of(ticker), days) for ticker in _priced(formula, rows.ticker)),
        ]
        warning = " ".join(filter(None, doubts)) or None
    because = " ".join([_missing_terms(formula, sample, in_range), *by_checks]) if count else None
    return RowRemarks(count, because, by_checks, warning)


def checked_variables(formula: Formula) -> list[Variable]:
    return [variable for variable in formula.variables if variable.name in _CHECKED]


def leave_out_held(
    formula: Formula, rows: Evaluated, findings_of: Callable[[str], list[Finding]]
) -> None:
    """Blank the rows that read a held ticker's price. Its returns are missing already."""
    if rows.day is None or not rows.ticker:
        return
    for ticker, prices in _priced(formula, rows.ticker).items():
        if held := [finding.first_day for finding in findings_of(ticker) if finding.holds]:
            for node in (formula.target.node, *prices):
                rows.extras[node] = np.where(rows.day >= min(held), np.nan, rows.extras[node])


def _priced(formula: Formula, own_ticker: str) -> dict[str, list[Variable]]:
    """The prices that the formula reads, by ticker."""
    found: dict[str, list[Variable]] = {}
    for variable in formula.variables:
        if variable.name in PRICES:
            found.setdefault(variable.ticker or own_ticker, []).append(variable)
    return found


def _jump(ticker: str, findings: list[Finding], days: Ints) -> str | None:
    """A move that is not believed is missing from the returns, but stays in the prices."""
    jumps = [
        finding
        for finding in findings
        if finding.doubts_move and len(days) and days[0] < finding.first_day <= days[-1]
    ]
    if not jumps:
        return None
    return (
        f"{ticker}'s prices hold a move that the checks do not believe "
        f"({np.datetime64(jumps[0].first_day, 'D')}: {jumps[0].detail}). "
        "Fit `ret`, or the rows on one side of it."
    )


def _bounce(findings: list[Finding], days: Ints) -> str | None:
    bouncing = sum(
        int(((days >= finding.first_day) & (days <= finding.last_day)).sum())
        for finding in findings
        if finding.rule == "tick_bounce"
    )
    if bouncing <= _MUCH_BOUNCE * len(days):
        return None
    return (
        f"On {bouncing:,} of these {len(days):,} rows the price only bounces among a few ticks. "
        "Such moves can be forecast, but not traded."
    )


def _missing_terms(formula: Formula, sample: Sample, in_range: Bools) -> str:
    """A sentence on the incomplete rows in range, of which there are some."""
    left_out = in_range & ~sample.complete
    counts = np.isnan(np.column_stack([sample.y[left_out], sample.x[left_out]])).sum(axis=0)
    terms = (formula.target, *formula.terms)
    worst = [at for at in np.argsort(-counts, kind="stable") if counts[at]]
    named = [f"{terms[at].name} on {counts[at]:,}" for at in worst[:_MOST_NAMED]]
    others = f", and {len(worst) - _MOST_NAMED} more" if len(worst) > _MOST_NAMED else ""
    return (
        f"Left out for a missing value: {left_out.sum():,} of the {in_range.sum():,} rows in range "
        f"({', '.join(named)}{others})."
    )


def _by_checks(
    values: Mapping[Variable, Floats],
    day: Ints,
    in_range: Bools,
    own_ticker: str,
    findings_of: Callable[[str], list[Finding]],
) -> list[str]:
    """A sentence for each ticker whose `values` are missing, on days in range, for a finding."""
    sentences = []
    for ticker in dict.fromkeys(variable.ticker or own_ticker for variable in values):
        missing = {
            variable.name: np.isnan(column)
            for variable, column in values.items()
            if (variable.ticker or own_ticker) == ticker
        }
        findings = [finding for finding in findings_of(ticker) if finding.blanks]
        causes = _causes(findings, missing, day)[in_range]
        causes = causes[causes >= 0]
        days = Counter(findings[at].rule for at in causes)
        if days:
            rules = ", ".join(f"{rule} on {count:,}" for rule, count in days.most_common())
            commonest = days.most_common(1)[0][0]
            example = next(findings[at] for at in causes if findings[at].rule == commonest)
            sentences.append(
                f"The checks left {ticker} without a value on {days.total():,} of its days: "
                f"{rules} ({np.datetime64(example.first_day, 'D')}: {example.detail}). "
                "The relation `problems` lists them."
            )
    return sentences


def _causes(findings: list[Finding], missing: Mapping[str, Bools], day: Ints) -> Ints:
    """For each row, the number of the finding that explains a missing value there, or −1."""

    def lacking(names: tuple[str, ...]) -> Bools:
        return np.any([np.zeros(len(day), bool), *(missing[n] for n in missing if n in names)], 0)

    no_value, no_range, no_move = map(lacking, (_CHECKED, _OF_THE_RANGE, _OF_TWO_BARS))
    causes = np.full(len(day), -1)
    for number, finding in enumerate(findings):
        first, end = np.searchsorted(day, [finding.first_day, finding.last_day + 1])
        of_the_range = finding.rule == "bad_range"
        causes[first:end][(no_range if of_the_range else no_value)[first:end]] = number
        # The move from an excluded bar to the next is lost too.
        if not of_the_range and end < len(day) and no_move[end]:
            causes[end] = number
    return causes
