"""The [portfolios.NAME] tables of lagbook.toml."""

import math
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from lagbook.config.settings import Frozen, Text
from lagbook.validation import validated

MOST_SHARES = 1e15
Currency = Annotated[str, StringConstraints(strip_whitespace=True)]


class Portfolio(Frozen):
    holdings: dict[Text, float] = Field(default={})
    """Shares, negative if short."""
    file: Text | None = None
    currency: Currency | None = None
    """What the portfolio is valued in."""
    currencies: dict[Text, Currency] = Field(default={})
    """What some tickers' prices are quoted in."""
    as_of: Annotated[date, Field(strict=True)] | None = None
    """The day on which the shares were counted."""

    @field_validator("holdings", mode="before")
    @classmethod
    def _check_holdings(cls, holdings: object) -> dict[str, Any]:
        counts = dict(_by_ticker(holdings, "{ AAPL = 100, MSFT = -40 }"))
        for ticker, shares in counts.items():
            if type(shares) not in (int, float) or not math.fabs(shares) < MOST_SHARES:
                raise ValueError(f"{ticker} has {shares!r}. Give a number of shares, as in 100.")
        return counts

    @field_validator("currencies", mode="before")
    @classmethod
    def _check_currencies(cls, currencies: object) -> dict[str, str]:
        return {t: _code(code) for t, code in _by_ticker(currencies, '{ "VOD.L" = "GBp" }')}

    @field_validator("currency", mode="before")
    @classmethod
    def _check_currency(cls, code: object) -> str:
        return _code(code)

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if self.file and self.holdings:
            raise ValueError("it has both holdings and file. Keep one of them.")
        if not self.file and not any(self.holdings.values()):
            raise ValueError('it holds nothing. Add holdings = { AAPL = 100 } or file = "FILE".')
        return self


def _by_ticker(table: object, example: str) -> Iterator[tuple[str, Any]]:
    """TOML reads an unquoted VOD.L as L within a table VOD. This joins them again."""
    if not isinstance(table, dict):
        raise ValueError(f"write it as in {example}.")
    for key, entry in table.items():
        if isinstance(entry, dict) and entry:
            yield from ((f"{key}.{rest}", inner) for rest, inner in _by_ticker(entry, example))
        else:
            yield key, entry


def _code(code: object) -> str:
    """In capitals, but for the two codes whose small letter means a hundredth."""
    if not (isinstance(code, str) and code.isascii() and code.isalpha() and len(code) in (3, 4)):
        raise ValueError(f"{code!r} is not a currency's code, such as USD, or GBp for pence.")
    return code if code in ("GBp", "ZAc") else code.upper()


def parse_portfolios(
    tables: Mapping[str, Mapping[str, Any]], spell: Callable[[str], str]
) -> dict[str, Portfolio]:
    """`spell` gives a ticker as it is stored. Two spellings of one ticker add up."""
    portfolios = {}
    for name, table in tables.items():
        given = validated(Portfolio, table, f"portfolios.{name}.")
        holdings: dict[str, float] = {}
        for ticker, shares in given.holdings.items():
            holdings[spell(ticker)] = holdings.get(spell(ticker), 0) + shares
        currencies = {spell(ticker): code for ticker, code in given.currencies.items()}
        portfolios[name] = given.model_copy(update={"holdings": holdings, "currencies": currencies})
    return portfolios
