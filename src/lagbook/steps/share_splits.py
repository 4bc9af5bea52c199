"""A portfolio's counts of shares, after the splits since they were given."""

from collections.abc import Mapping
from fractions import Fraction
from math import log

from lagbook.concerns import Concern
from lagbook.store import portfolios as stored
from lagbook.store.portfolios import SplitSigns
from lagbook.store.runs import Run

SMALLEST_UNLISTED_SPLIT = log(1.2)


def after_splits(
    run: Run, name: str, shares: Mapping[str, float]
) -> tuple[dict[str, float], list[Concern]]:
    """The counts, multiplied by the splits since they were given, with a concern for each."""
    counts, concerns = dict(shares), []
    as_of = run.config.portfolios[name].as_of
    remedy = (
        "Write the new count in your holdings. "
        f"If the count there is today's already, set portfolios.{name}.as_of to today."
    )
    if as_of:
        remedy = f"Give all the counts as they are now, and remove portfolios.{name}.as_of."
    for ticker, signs in stored.split_signs(run.con, name, shares, as_of).items():
        given = f"portfolio {name} had {shares[ticker]:,.10g} shares on {signs.since}"
        ratio = _split_ratio(signs)
        if ratio is None:
            detail = f"{given}, and its prices have since been divided by {signs.implied:.4g}"
            concerns.append(Concern("shares_doubted", detail, remedy, ticker))
        elif ratio != 1:
            counts[ticker] *= ratio
            detail = f"{given}, which count as {counts[ticker]:,.10g} after a split"
            concerns.append(Concern("shares_split", detail, remedy, ticker, severity="notice"))
    return counts, concerns


def _split_ratio(signs: SplitSigns) -> float | None:
    """New shares for each old one. None if the prices were rescaled by what no split explains."""
    if abs(log(signs.implied / signs.listed)) < 0.05:
        return signs.listed
    size = abs(log(signs.implied))
    if size < SMALLEST_UNLISTED_SPLIT:
        return 1
    # A factor of 100 is more likely a change between pounds and pence.
    simple = Fraction(max(signs.implied, 1 / signs.implied)).limit_denominator(4)
    if simple > 50 or (simple > 3 and simple.denominator > 1) or abs(size - log(simple)) > 0.002:
        return None
    return float(simple if signs.implied > 1 else 1 / simple)
