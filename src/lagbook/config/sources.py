"""The sources that the settings may name, and what other code may know of one.

Their clients are in `lagbook.sources`, which is slow to import.
"""

import re
from dataclasses import dataclass

from lagbook.errors import InputError

_SYMBOL = re.compile(r"[A-Z0-9^][A-Z0-9.^=&_-]{0,31}(?<![.=])")


@dataclass(frozen=True)
class Source:
    name: str
    online: bool = False
    """It is asked for symbols, and the clock says which bar is due. Otherwise it is read whole,
    and its own newest bar says."""
    examples: str = ""
    """Some of its symbols. Without any, a ticker may have any name."""
    takes_files: bool = False
    """It reads what the `files` setting names."""
    made_for_demo: bool = False

    @property
    def title(self) -> str:
        return self.name.capitalize()

    def symbol(self, ticker: str) -> str:
        """A typed ticker, as it is stored."""
        if not self.examples:
            return ticker
        symbol = ticker.strip().upper()
        if not _SYMBOL.fullmatch(symbol):
            article = "an" if self.title[0] in "AEIOU" else "a"
            raise InputError(
                f"{ticker!r} is not {article} {self.title} symbol. They look like {self.examples}."
            )
        return symbol


YAHOO = Source("yahoo", online=True, examples="AAPL, BRK-B or ^GSPC")
ALPACA = Source("alpaca", online=True, examples="AAPL or BRK.B")
FILES = Source("files", takes_files=True)
SAMPLE = Source("sample", made_for_demo=True)
SOURCES = {source.name: source for source in (YAHOO, ALPACA, FILES, SAMPLE)}
