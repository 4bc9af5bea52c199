"""Numbers as people write them: either decimal mark, grouped digits, currency signs."""

import re
import unicodedata
from collections.abc import Iterable

from lagbook.sql import literal

CURRENCIES = (
    "USD|EUR|GBP|GBX|JPY|CHF|CAD|AUD|NZD|HKD|CNY|INR|KRW|SGD|SEK|NOK|DKK|PLN|BRL|MXN|ZAR|IDR|VND"
)
MISSING = frozenset(
    spelling
    for marker in ("", "-", "--", "–", "—", ".", "NA", "N/A", "#N/A", "#N/A N/A", "<NA>", "NaN")
    for spelling in (marker, marker.lower(), marker.upper())
) | {"null", "NULL", "Null", "None", "none", "NaT", "n.a.", "N/D", "#NV", "\\N"}

CURRENCY = re.compile(rf"[A-Z]{{0,2}}[$€£¥₹₩₽₺₪]|{CURRENCIES}|kr\.?|zł|Rs\.?|円")
_SCALES = {"K": "e3", "k": "e3", "M": "e6", "m": "e6", "B": "e9"}
_SPLIT = re.compile(r"(.+?) ?(?::|/|-?for-?) ?(.+)")
_TWO_WAYS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN = {
    mark: re.compile(
        rf"[+-]?(?:\d*|[1-9]\d{{0,2}}(?:[{other} '’]\d{{2,3}})*[{other} '’]\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_TO_PYTHON = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


class Stored(str):
    """A cell that its file stores as a number, so that the decimal mark is not in question."""


def number(cell: str, mark: str, name: str = "close") -> float | None:
    """A cell of the column `name`, given the decimal mark. Raises ValueError if it is no number."""
    if cell in MISSING:
        return None
    if mark == "." or isinstance(cell, Stored):
        try:
            return float(cell)
        except ValueError:
            pass
    if name == "split" and (ratio := _SPLIT.fullmatch(cell)):
        new, old = number(ratio[1], mark), number(ratio[2], mark)
        if not new or not old:
            raise ValueError(cell)
        return new / old
    text = _bare(cell)
    if text in MISSING:
        return None
    if name == "value" and text.endswith("%"):
        text = text[:-1].rstrip() + "e-2"
    if name == "volume" and text[-1] in _SCALES:
        text = text[:-1].rstrip() + _SCALES[text[-1]]
    if not _WRITTEN[mark].fullmatch(text) and text.lstrip("-") != "inf":
        raise ValueError(cell)
    return float(text.translate(_TO_PYTHON[mark]))


def number_sql(column: str, examples: Iterable[str], mark: str, name: str) -> str | None:
    """SQL that parses text with the signs and grouping seen in `examples`, and fails on any other.

    None if the examples are plain numbers, which DuckDB reads faster by itself.
    """
    seen = "\t".join(cell for cell in examples if cell not in MISSING)
    if not seen.strip(f"0123456789{mark}\t-"):
        return None
    swaps = dict.fromkeys(CURRENCY.findall(seen), "")
    bare = CURRENCY.sub("", seen)
    others = {"\xa0": " ", "\u202f": " ", "−": "-"} | (_SCALES if name == "volume" else {})
    swaps |= {old: new for old, new in others.items() if old in bare}
    spaced = re.sub(r"[\xa0\u202f]", " ", bare)
    groups = sorted(set(re.findall(r"(?<=\d)[., '’](?=\d)", spaced)) - {mark})
    if not swaps and not groups:
        return None
    text = column
    for old, new in swaps.items():
        text = f"replace({text}, {literal(old)}, '{new}')"
    if groups:
        grouped = literal(f" *{_WRITTEN[mark].pattern} *")
        text = f"""CASE WHEN NOT contains({text}, {literal(groups[0])}) THEN {text}
            WHEN regexp_full_match({text}, {grouped}) THEN replace({text}, {literal(groups[0])}, '')
            WHEN {column} IS NOT NULL THEN 'no number' END"""
    if mark == ",":  # a point that is left must fail, and not pass for the decimal mark
        text = f"replace(replace({text}, '.', '?'), ',', '.')"
    return f"({text})::DOUBLE"


def possible_marks(cell: str) -> str:
    """The decimal marks with which a cell is a number. Empty if the mark makes no difference."""
    text = _bare(cell).rstrip("KkMmB% ")
    if isinstance(cell, Stored) or text in MISSING:
        return ""
    if _TWO_WAYS.fullmatch(text):
        return ".,"
    marks = [mark for mark, written in _WRITTEN.items() if written.fullmatch(text)]
    return marks[0] if len(marks) == 1 else ""


def has_own_size(cell: str) -> bool:
    """Whether a volume is written as `4.56M` is."""
    return cell[-1:] in _SCALES and is_number(cell[:-1])


def is_number(cell: str) -> bool:
    text = _bare(cell)
    return any(c.isdigit() for c in text) and any(w.fullmatch(text) for w in _WRITTEN.values())


def _bare(cell: str) -> str:
    """A cell without its currency, and with a plain minus sign."""
    text = cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-")
    text = CURRENCY.sub("", text, count=1).strip()
    if text[-1:] == "-" and text[:1].isdigit():  # as accounting systems write it
        return f"-{text[:-1]}"
    return f"-{text[1:-1].strip()}" if text[:1] + text[-1:] == "()" else text
