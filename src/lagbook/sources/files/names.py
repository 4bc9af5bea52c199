"""The table of column names. To read another vendor or language, add its words here."""

import re
import unicodedata
from functools import lru_cache

from lagbook.sources.files.numbers import CURRENCIES

# Spelled as `key` gives them. Where a file has two names for one column, the earlier one wins.
NAMES = {
    "ticker": """ticker symbol tickers symbols tickersymbol stocksymbol sym tic tscode code ric
        instrument stock security asset name isin""",
    "date": """date tradedate tradingdate tradingday pricedate datadate dates datetime timestamp
        datum fecha data dato observationdate day dt time opentime 日付 日期 дата""",
    "open": """open openprice opening openingprice pxopen eroffnung eroffnungskurs erster ouverture
        ouv apertura abertura otwarcie 始値 开盘 开盘价""",
    "high": """high highprice dayhigh pxhigh hoch tageshoch hochstkurs haut plushaut maximo maxima
        massimo hoog najwyzszy 高値 最高 最高价""",
    "low": """low lowprice daylow pxlow tief tagestief tiefstkurs bas plusbas minimo minima laag
        najnizszy 安値 最低 最低价""",
    "close": """close closeprice closing closingprice closelast unadjustedclose pxlast schlusskurs
        schluss cloture cierre chiusura fechamento slot slotkoers zamkniecie 終値 收盘 收盘价 last
        lastprice zuletzt dernier ultimo settle price kurs cours precio nav""",
    "adj_close": """adjclose adjustedclose closeadj closeadjusted adjcloseprice adjustedcloseprice
        adjustedclosingprice adjusted adjprice adjustedprice""",
    "volume": """volume vol totalvolume pxvolume sharestraded totaltradedquantity volumen stuck
        volumi wolumen 出来高 成交量 tickvol tickvolume""",
    "dividend": "dividend dividends dividendamount exdividend divcash cashdividend dividende div",
    "split": "split splits stocksplit stocksplits splitratio splitfactor splitcoefficient",
}
VALUES = ("open", "high", "low", "close", "adj_close", "volume", "dividend", "split")

_KNOWN = {
    word: (name, rank) for name, words in NAMES.items() for rank, word in enumerate(words.split())
}
_ADJUSTED = re.compile(r"[(\[](adj\w*)\.?[)\]]", re.IGNORECASE)
_DECORATION = re.compile(rf"^\d+[a-z]?\. |\(.*\)|\[.*\]|[ _](in )?({CURRENCIES})$", re.IGNORECASE)


@lru_cache(maxsize=4096)
def key(header: str) -> str:
    """A header without numbering, units, case, accents or punctuation: `4. Close ($)` → close."""
    bare = _DECORATION.sub("", _ADJUSTED.sub(r"\1", header[:200]))
    return "".join(c for c in unicodedata.normalize("NFKD", bare.casefold()) if c.isalnum())


def meaning(header: str) -> str | None:
    """Our name for a column."""
    return _KNOWN.get(key(header), (None,))[0]


def rank(header: str) -> int:
    """Of two headers with one meaning, the lower rank is the better."""
    return _KNOWN[key(header)][1]
