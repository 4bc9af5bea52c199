"""What each portfolio holds: its shares, and the rates that convert them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from lagbook.config.portfolios import MOST_SHARES, Portfolio
from lagbook.errors import InputError
from lagbook.store import portfolios as stored
from lagbook.store.names import new_names
from lagbook.store.portfolios import Listing
from lagbook.store.runs import Run
from lagbook.store.tickers import coverage

if TYPE_CHECKING:
    from lagbook.sources.currencies import Rate


@dataclass(frozen=True)
class Holding:
    ticker: str
    shares: float
    quoted_in: str | None
    """None if that is not known."""
    unit: float
    """What 1 of the price is in whole units of its currency: 0.01 for pence."""
    rates: "tuple[Rate, ...]"
    """Those that together convert it. There is none if it is in the portfolio's currency."""


def needed_tickers(run: Run) -> list[str]:
    """Every ticker that a full run wants prices for: the models' and the portfolios'."""
    tickers = run.config.needed(list(coverage(run.con))) + stored.awaited(run.con)
    for portfolio in run.config.portfolios.values():
        with suppress(InputError):  # the risk step reports it
            shares = read_shares(run, portfolio)
            _, holdings = converted(run, portfolio, shares, stored.listings(run.con))
            tickers += tickers_of(holdings)
    return list(dict.fromkeys(tickers))


def tickers_of(holdings: list[Holding]) -> list[str]:
    """The holdings' tickers, then their rates'."""
    return [each.ticker for each in holdings] + rates_of(holdings)


def rates_of(holdings: Iterable[Holding]) -> list[str]:
    return sorted({rate.ticker for each in holdings for rate in each.rates})


def read_shares(run: Run, portfolio: Portfolio) -> dict[str, float]:
    """The counts as the user gave them, in order of ticker. Lots add up, and zeros are left out."""
    lots: Iterable[tuple[str, float]] = portfolio.holdings.items()
    if portfolio.file:
        lots = _read_file(run, run.workspace.root / Path(portfolio.file).expanduser())
    renamed, shares = new_names(run.con), defaultdict[str, float](float)
    for ticker, count in lots:
        shares[renamed.get(ticker, ticker)] += count
    if not any(shares.values()):
        raise InputError(f"{portfolio.file or 'It'} lists no shares. Add a ticker and its shares.")
    return {ticker: count for ticker, count in sorted(shares.items()) if count}


def _read_file(run: Run, path: Path) -> Iterator[tuple[str, float]]:
    from lagbook.sources.files import read_holdings

    for where, ticker, shares in read_holdings(path):
        try:
            if shares is None or not abs(shares) < MOST_SHARES:
                raise InputError(f"{ticker} has no number of shares. Give one, or remove it.")
            yield run.config.symbol(ticker), shares
        except InputError as error:
            raise InputError(f"{path.name}, {where}: {error}") from None


def converted(
    run: Run, portfolio: Portfolio, shares: Mapping[str, float], listings: Mapping[str, Listing]
) -> tuple[str, list[Holding]]:
    """The portfolio's currency: as set, or the one that all holdings share, or else USD."""
    from lagbook.sources.currencies import currency_of_symbol, major, rates_between

    renamed = new_names(run.con)
    currencies_said = {renamed.get(t, t): code for t, code in portfolio.currencies.items()}

    def quoted_in(ticker: str) -> str | None:
        said = currencies_said.get(ticker) or (ticker in listings and listings[ticker].currency)
        calendar = listings[ticker].calendar if ticker in listings else run.config.settings.calendar
        return said or currency_of_symbol(ticker, calendar, portfolio.currency or "USD")

    quotes = {ticker: quoted_in(ticker) for ticker in shares}
    currencies = {major(quote)[0] for quote in quotes.values() if quote}
    into = major(portfolio.currency or (currencies.pop() if len(currencies) == 1 else "USD"))[0]
    holdings = []
    for ticker, quote in quotes.items():
        currency, unit = major(quote or into)
        rates = rates_between(currency, into, listings)
        holdings.append(Holding(ticker, shares[ticker], quote, unit, rates))
    return into, holdings
