"""The units that a header, or a row under it, gives for a column's numbers."""

import re
import unicodedata

from lagbook.sources.files.numbers import CURRENCY

_SIZES = {
    word: size
    for size, words in {
        1e2: "00 100s x100 hundred 手 百",
        1e3: "000 1000 1e3 10^3 k thousand thous ths tsd tausend mille millier miles тыс 千 천 張",
        1e4: "10k 10000 万 萬",
        1e5: "lakh lac",
        1e6: "000000 1000000 1e6 10^6 m mm mn mln mio mill million millionen millones млн "
        "百万 万手 백만",
        1e7: "crore cr",
        1e8: "亿 億",
        1e9: "b bn bln mrd billion",
    }.items()
    for word in words.split()
}
_SIZE = re.compile(
    r"(?:(?<=[(\[ _,/-])|^)(?:(?:in|en) )?[x×*]? ?['’]?"
    rf"({'|'.join(map(re.escape, sorted(_SIZES, key=len, reverse=True)))})(?:['’]?s|[股株주])?\b\.?"
    r"(?: (?:of )?(?:shares|shs|units|stück|stk\.?))? *(?=[()\[\]]|$)",
    re.IGNORECASE,
)
_BETWEEN_ZEROS = re.compile(r"(?<=\d)[,.' ’](?=000)")
_BRACKETED = re.compile(r"[(\[](.*)[)\]]")
_MINOR = re.compile(r"\b(GBp|GBX|ZAc|(?i:pence|cents?)|p|c)\b|¢")


def size(header: str) -> float:
    """How many the number 1 stands for, which is 1,000 under `Volume ('000)`."""
    found = _SIZE.search(CURRENCY.sub(" ", _plain(header)))
    return _SIZES.get(found[1].lower(), 1) if found else 1


def without_size(header: str) -> str:
    return _SIZE.sub("", _plain(header)).strip(" _,/-")


def bracketed(header: str) -> str:
    return "".join(_BRACKETED.findall(_plain(header)))


def is_money(header: str) -> bool:
    return bool(CURRENCY.search(header) or re.search(r"Currency|元|원", header))


def scales(headers: dict[str, str]) -> dict[str, float]:
    """What to multiply the columns of one ticker by, given their headers by our names.

    The results are single shares, and dividends in the unit of the close.
    """
    units = {name: bracketed(text) for name, text in headers.items()}
    # Beside a price, a single letter or a number among words may mean anything.
    bare = {name: CURRENCY.sub("", unit).strip() for name, unit in units.items()}
    found = {name: size(unit) for name, unit in bare.items() if unit[1:] and not without_size(unit)}
    found["volume"] = size(headers.get("volume", ""))
    close, dividend = (_part_of_currency(units.get(name, "")) for name in ("close", "dividend"))
    if close and dividend:
        found["dividend"] = dividend / close
    return {name: scale for name, scale in found.items() if scale != 1}


def _part_of_currency(unit: str) -> float | None:
    return 0.01 if _MINOR.search(unit) else 1 if is_money(unit) else None


def _plain(header: str) -> str:
    return _BETWEEN_ZEROS.sub("", unicodedata.normalize("NFKC", header[:200]))
