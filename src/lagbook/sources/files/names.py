"""The table of column names. To read another vendor or language, add its words here."""

import re
import unicodedata
from functools import lru_cache

from lagbook.sources.files.numbers import CURRENCIES
from lagbook.sources.files.units import is_money, without_size

# Spelled as `key` gives them. Where a file has two names for one column, the earlier one wins.
NAMES = {
    "ticker": """ticker symbol tickers symbols tickersymbol stocksymbol sym tic tscode code ric
        tckrsymb secid permno instrument stock security asset name isin""",
    "board": "series sctysrs boardid",
    "date": """date tradedate tradingdate tradingday exchangedate pricedate datadate dlycaldt traddt
        dates datetime timestamp datum fecha data dato tanggal tarih observationdate day dt time
        opentime timeopen windowstart snappedat unix 日付 年月日 日期 交易日期 날짜 일자 дата""",
    "open": """open openprice opening openingprice pxopen openprc dlyopen prcod opnpric eroffnung
        eroffn eroffnungskurs erster ouverture ouv apertura abertura otwarcie pembukaan acılıs
        始値 开盘 开盘价 開盤價 시가 откр открытие""",
    "high": """high highprice dayhigh pxhigh askhi dlyhigh prchd hghpric hoch tageshoch hochstkurs
        haut plushaut maximo maxima massimo max hoog najwyzszy tertinggi yuksek
        高値 最高 最高价 最高價 고가 макс""",
    "low": """low lowprice daylow pxlow bidlo dlylow prcld lwpric tief tagestief tiefstkurs bas
        plusbas minimo minima min laag najnizszy terendah dusuk 安値 最低 最低价 最低價 저가 мин""",
    "close": """close closeprice closing closingprice closelast unadjustedclose pxlast prc dlyprc
        prccd clspric schlusskurs schluss cloture cierre chiusura fechamento slot slotkoers
        zamkniecie penutupan kapanıs 終値 收盘 收盘价 收盤價 종가 закрытие last lastprice zuletzt
        dernier ultimo ostatnio terakhir simdi settle price kurs cours precio цена nav""",
    "adj_close": """adjclose adjustedclose closeadj closeadjusted adjcloseprice adjustedcloseprice
        adjustedclosingprice adjusted adjprice adjustedprice""",
    "volume": """volume vol totalvolume pxvolume sharestraded totaltradedquantity tottrdqty
        ttltrdqnty ttltradgvol noofshares dlyvol cshtrd volumefrom stuck stuecke volumen volumi
        wolumen hacim hac 出来高 売買高 成交量 成交股數 거래량 объем
        quantity qty tickvol tickvolume""",
    "dividend": "dividend dividends dividendamount exdividend divcash cashdividend dividende div",
    "split": "split splits stocksplit stocksplits splitratio splitfactor splitcoefficient",
    "divisor": "cfacpr dlycumfacpr ajexdi",  # the close over it is the adjusted close
}
VALUES = ("open", "high", "low", "close", "adj_close", "volume", "dividend", "split", "divisor")
VAGUE_TICKERS = ("instrument", "stock", "security", "asset", "name")
LETTERS = {"t": "time", "o": "open", "h": "high", "l": "low", "c": "close", "v": "volume"}
SYMBOL = re.compile(rf"(?!(?:{CURRENCIES})$)[A-Z0-9^][A-Z0-9.^=&:/_-]*(?: [A-Z]{{1,2}}\b.*)?")

_ROW_NUMBERS = re.compile(r"|index|unnamed\d*|indexlevel\d+")
# Columns that are never read, and so are no tickers either.
_OTHER_FIELDS = re.compile(
    r"bid|ask|mid|spread|vwap|turnover|marketcap|shrout|retx?|(log|daily)?returns?|yield|change|chg"
    r"|offer|redemption|hi|lo|adj(usted)?(open|high|low|volume)"
)
_ADJUSTED_WORD = re.compile(
    r"(split)?adj(usted|ustment)?|bereinigt(er)?|a[jg]+i?ust(ado|ee?|ata)|rettificat[ao]"
    r"|調整後?|[前后]?复权|수정"
)
_VOLUME_IN = re.compile(r"(?i:vol(?:ume)?)[ _]\(?(?!.?MA\b)([A-Z]{2,6}|Currency)\)?")

_KNOWN = {
    unicodedata.normalize("NFKD", word): (name, rank)
    for name, words in NAMES.items()
    for rank, word in enumerate(words.split())
}
_ADJUSTED = re.compile(
    r"[(\[](?:split.|dividend.)?((?:adj|bereinigt|ajust|.?复权)\w*)\.?[)\]]", re.IGNORECASE
)
_TOOLTIP = re.compile(r"(?<=Close)\s*(Adjusted c|C)lose price adjusted.*")  # on Yahoo's website
_DECORATION = re.compile(rf"^\d+[a-z]?\. |\(.*\)|\[.*\]|[ _](in )?({CURRENCIES})$", re.IGNORECASE)


@lru_cache(maxsize=4096)
def key(header: str) -> str:
    """A header without numbering, units, case, accents or punctuation: `4. Close ($)` → close."""
    bare = _DECORATION.sub("", _ADJUSTED.sub(r"\1", _TOOLTIP.sub("", header[:200])))
    return "".join(c for c in unicodedata.normalize("NFKD", bare.casefold()) if c.isalnum())


def meaning(header: str) -> str | None:
    """Our name for a column."""
    return _look_up(header)[0]


def rank(header: str) -> int:
    """Of two headers with one meaning, the lower rank is the better."""
    return _look_up(header)[1]


def is_close(name: str) -> bool:
    return meaning(name) in ("close", "adj_close")


def is_row_number(header: str) -> bool:
    return bool(_ROW_NUMBERS.fullmatch(key(header)))


def is_other_field(header: str) -> bool:
    return bool(_OTHER_FIELDS.fullmatch(key(header)))


def counts_units(header: str) -> bool:
    """Whether a header is a volume with its unit, as `Volume BTC` is. `Volume USD` is turnover."""
    return bool(_VOLUME_IN.fullmatch(header)) and not is_money(header)


@lru_cache(maxsize=4096)
def _look_up(header: str) -> tuple[str | None, int]:
    name, place = _KNOWN.get(key(without_size(header)), (None, 0))
    if name in ("volume", "dividend") and "%" in header:  # a change, or a yield
        return None, 0
    if name == "volume":
        return (None, 0) if is_money(header) else (name, place)
    if key(header) in _KNOWN:
        return _KNOWN[key(header)]
    rest = key(_ADJUSTED_WORD.sub("", unicodedata.normalize("NFC", key(header))))
    name, place = _KNOWN.get(rest, (None, 0))
    return ("adj_close", 100 + place) if name == "close" else (None, 0)
