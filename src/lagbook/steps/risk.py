"""The portfolios' risk: a live row for tonight, the backtest made again, and the scores."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from lagbook import clock
from lagbook.concerns import Concern, command
from lagbook.errors import InputError
from lagbook.models.base import Ints
from lagbook.models.risk import simulate
from lagbook.models.risk.breaches import basel_zone, kupiec
from lagbook.models.risk.simulation import CASH_DAYS
from lagbook.sources.calendars import as_days
from lagbook.steps.holdings import Holding, converted, read_shares, tickers_of
from lagbook.steps.results import Measured
from lagbook.steps.share_splits import after_splits
from lagbook.steps.valuing import Valuation, value_holdings
from lagbook.store import concerns, ledger
from lagbook.store import portfolios as stored
from lagbook.store.connection import transaction
from lagbook.store.portfolios import Columns, Listing
from lagbook.store.runs import Run


@dataclass(frozen=True)
class _Request:
    first: date | None
    last: date | None
    live_origins: Mapping[str, date]
    listings: Mapping[str, Listing]


@dataclass
class _Made:
    """What became of one portfolio."""

    concerns: list[Concern] = field(default_factory=list)
    rows: dict[str, int] = field(default_factory=dict)
    """How many of each mode."""


def measure_risk(
    run: Run, first: date | None = None, last: date | None = None, *, live: bool = True
) -> Measured:
    """Backtest from `first` to `last`, or over the last `backtest` trading days.

    `live` is false for a command that only changes prices, and forecasts nothing new.
    """
    con, names = run.con, list(run.config.portfolios)
    if not names and not stored.any_stored(con):
        concerns.replace(con, "risk", [])
        return Measured()
    live_origins = ledger.live_origins(con, clock.now()) if live else {}
    request = _Request(first, last, live_origins, stored.listings(con))
    with transaction(con):
        stored.judge_live(con)
        earlier = {name: stored.origins(con, name) for name in names}
        stored.keep_only_live(con, names)
        made = [_measure(run, name, request, earlier[name]) for name in names]
        _score(run)
        concerns.replace(con, "risk", [concern for each in made for concern in each.concerns])
    return Measured(
        sum("current" in each.rows for each in made),
        *(sum(each.rows.get(mode, 0) for each in made) for mode in ("live", "backtest")),
    )


def _measure(run: Run, name: str, request: _Request, earlier: Columns) -> _Made:
    portfolio = run.config.portfolios[name]
    try:
        given = read_shares(run, portfolio)
    except InputError as error:
        detail = f"the holdings of portfolio {name} cannot be read"
        return _Made([Concern("holdings_unreadable", detail, str(error))])
    shares, found = after_splits(run, name, given)
    currency, holdings = converted(run, portfolio, shares, request.listings)
    made = _Made(found)
    parts: Columns = {}
    if obstacles := list(_obstacles(name, currency, holdings, request.listings)):
        made.concerns += obstacles
    else:
        valuation = value_holdings(run.con, holdings, request.listings)
        parts = _forecast(run, name, currency, valuation, request, earlier, made)
        made.concerns += _price_concerns(name, valuation, request.listings, bool(parts))
    listed = {
        "ticker": np.array(list(shares), object),
        "shares": np.array(list(shares.values()), float),
        "quoted_in": np.array([each.quoted_in for each in holdings], object),
    }
    stored.add(run.con, "contributions", {**listed, **parts}, portfolio=name)
    return made


def _obstacles(
    name: str, currency: str, holdings: list[Holding], listings: Mapping[str, Listing]
) -> Iterator[Concern]:
    """A portfolio is valued whole or not at all."""
    lost = f"so portfolio {name} is not valued"
    for each in holdings:
        if each.ticker not in listings:
            remedy = "Fetch or import them, or take it out of the holdings."
            yield Concern("holding_missing", f"it has no prices, {lost}", remedy, each.ticker)
        elif each.quoted_in is None:
            remedy = f'Say it in portfolios.{name}, as in currencies = {{ "VOD.L" = "GBp" }}.'
            detail = f"its currency is not known, {lost}"
            yield Concern("not_converted", detail, remedy, each.ticker)
        elif lacking := [rate.ticker for rate in each.rates if rate.ticker not in listings]:
            detail = f"it is quoted in {each.quoted_in} and no rate to {currency} is stored, {lost}"
            remedy = f"Import or fetch the prices of {lacking[0]}."
            yield Concern("not_converted", detail, remedy, each.ticker)


def _forecast(
    run: Run, name: str, currency: str, valuation: Valuation, request: _Request,
    earlier: Columns, made: _Made,
) -> Columns:  # fmt: skip
    """Store the portfolio's rows. Gives the holdings' contributions, if it has a newest row."""
    if not len(valuation.origins):
        return {}
    horizons = np.array(run.config.settings.horizons)
    asked = _asked(run, valuation, request, earlier["origin"][~earlier["is_live"]])
    origins = np.union1d(asked, valuation.origins[-1:])
    risk = simulate(valuation.book, origins, horizons)
    known = np.isfinite(risk.measures.sum(axis=2))
    if not known[-1].all():
        return {}

    day = valuation.day[origins, None]
    standing = (earlier["origin"] * 1000 + earlier["horizon"])[earlier["is_live"]]
    lacking = known & np.isin(origins, asked)[:, None] & ~np.isin(day * 1000 + horizons, standing)
    newest = (origins == origins[-1])[:, None]
    live_days = [
        request.live_origins[t] for t in valuation.timekeepers if t in request.live_origins
    ]
    # A run for some tickers alone must not record the others' old prices for good.
    states = {request.listings[ticker].state for ticker in tickers_of(valuation.holdings)}
    is_live = newest & np.isin(day, as_days(live_days)) & (run.whole or states == {"fresh"})
    modes = {"current": known & newest, "live": lacking & is_live, "backtest": lacking & ~is_live}
    for mode, wanted in modes.items():
        at, ahead = wanted.nonzero()
        key = {"portfolio": name, "mode": mode, "run_id": run.id}
        rows = valuation.risk_rows(origins[at], horizons[ahead], risk.measures[wanted])
        stored.add(run.con, "risk", rows, currency=currency, **key)
        if mode != "current":
            stored.add(
                run.con, "risk_holdings", valuation.holding_rows(np.unique(origins[at])), **key
            )
        made.rows[mode] = len(at)
    return valuation.contributions(risk)


def _asked(run: Run, valuation: Valuation, request: _Request, backtested: Ints) -> Ints:
    """The origins of this run's range, and those that earlier backtests reached."""
    day = valuation.day[valuation.origins]
    first, last = as_days([request.first or date.min, request.last or date.max])
    chosen = day[(day >= first) & (day <= last)]
    if not request.first:
        chosen = chosen[-max(run.config.settings.backtest, 1) :]
    return valuation.origins[np.isin(day, np.union1d(chosen, backtested))]


def _price_concerns(
    name: str, valuation: Valuation, listings: Mapping[str, Listing], valued: bool
) -> Iterator[Concern]:
    """The tickers that are valued at an old price, or that have too few prices to be valued."""
    book = valuation.book
    for ticker, row, first in zip(
        tickers_of(valuation.holdings), book.rows[-1], book.history.offsets[:-1], strict=True
    ):
        state = listings[ticker].state
        has_moved = np.nan_to_num(book.history.ret[first : max(row + 1, first)]).any()
        is_cash = row - first >= CASH_DAYS and book.may_stand_still[row]
        if not (valued or has_moved or is_cash):
            detail = f"its price has never moved, so the risk of portfolio {name} is not known"
            remedy = "Import more of its prices. If it is cash, give it a price of 1."
            yield Concern("holding_missing", detail, remedy, ticker)
        elif valued and state not in ("fresh", "unused"):
            day = np.datetime64(int(book.history.day[row]), "D")
            detail = f"it is {state}, and portfolio {name} values it at its close of {day}"
            remedy = {
                "held": f"If its newer prices are right, run {command('accept', ticker)}.",
                "retired": "Take it out of the holdings.",
            }.get(state, "The value is put right when its prices come.")
            yield Concern("holding_out_of_date", detail, remedy, ticker, severity="notice")


def _score(run: Run) -> None:
    counts = stored.settle(run.con)
    sizes = counts["n"], counts["horizon"]
    verdicts = {
        "p": kupiec(counts["breaches99"], *sizes, 0.01),
        "p95": kupiec(counts["breaches95"], *sizes, 0.05),
        "zone": basel_zone(counts["breaches99"], *sizes),
    }
    stored.add(run.con, "risk_scoreboard", {**counts, **verdicts})
