"""Prices under a header that names a close, as `Close` or `MSFT.Close` does."""

import re
from collections import defaultdict
from dataclasses import replace

from lagbook.sources.files.columns import Columns, positions, renamed
from lagbook.sources.files.labels import labels_of, split_label, ticker_in_title
from lagbook.sources.files.layout import (
    Fields,
    Head,
    Layout,
    best_named,
    date_column,
    ticker_column,
    under,
)
from lagbook.sources.files.names import LETTERS, VALUES, counts_units, is_close, key, meaning
from lagbook.sources.files.numbers import has_own_size
from lagbook.sources.files.shapes import numbers_in, shares_behind
from lagbook.sources.files.units import bracketed, scales, size
from lagbook.sources.files.unnamed import closes_only, holds_a_day

_VOLUME_TITLE = re.compile(r"\bvolumes?( is| are)?[ :(]+in [^\s;)]+", re.IGNORECASE)
_FIGURE = re.compile(r"[2-9]|1(?![,. ]?00)")  # any digits but those of a unit such as 1,000


def named(head: Head, index: int, columns: Columns) -> Layout | None:
    """The layout that has the row `index` for its header, after the user's `columns`."""
    if (names := renamed(head[index], columns)) is None:
        return None
    if positions(columns) and any(map(holds_a_day, head[index])):
        return None
    letters = {"o", "h", "l", "c"} <= set(map(key, names)) and len(names) < 12
    if letters and ("c" in names or not closes_only(head, index)):  # O, H, L and C are tickers too
        names = [LETTERS.get(key(name), name) for name in names]
    if not (layout := _layout(head, index, names, "volume" in columns)):
        return None
    header = [own or name for own, name in zip(head[index], layout.header, strict=True)]
    layout = replace(layout, header=header)
    return replace(layout, scales=_scales(layout, head))


def _layout(head: Head, index: int, header: list[str], volume_given: bool) -> Layout | None:
    labels, start = labels_of(head, index, header)
    names = [name for _, name in labels]
    if not any(map(is_close, names)):
        return None
    if start < len(head) and meaning(head[start][0]) == "date" and not any(head[start][1:]):
        header[0] = names[0] = head[start][0]  # pandas names the dates in a row of their own
        start += 1
    below = head[start:]
    if (date := date_column(names, below)) is None:
        return None

    columns = defaultdict(list)
    for column, (ticker, name) in enumerate(labels):
        if column != date and meaning(name) in VALUES:
            columns[ticker].append(column)
    groups = {
        ticker: _in_order(best_named(names, group))
        for ticker, group in columns.items()
        if any(is_close(names[column]) for column in group)
    }
    if "" not in groups:
        return Layout(header, start, date, None, groups) if groups else None
    fields = groups[""] if volume_given else _with_shares(groups[""], names, below)
    listed = ticker_column(names, below)
    board = next((i for i, name in enumerate(names) if meaning(name) == "board"), None)
    if board is not None and listed is None and any(len(c) > 2 for c in under(board, below)):
        board = None  # these may be names of instruments, and not codes such as EQ
    ticker = ticker_in_title(head[:index]) if listed is None else ""
    return Layout(header, start, date, listed, {ticker: _in_order(fields)}, board)


def _with_shares(fields: Fields, names: list[str], below: Head) -> Fields:
    """`fields` with the volume in shares or coins, whatever the file calls its turnover."""
    volume = fields.get("volume", next((i for i, n in enumerate(names) if counts_units(n)), None))
    if volume is None:
        return fields
    close = fields.get("close", fields.get("adj_close", volume))
    others = [i for i, name in enumerate(names) if meaning(name) in (None, "volume")]
    if others == [volume]:
        return fields | {"volume": volume}
    return fields | {"volume": shares_behind(numbers_in(below, [close, *others]), volume, close)}


def _in_order(fields: Fields) -> Fields:
    return {name: fields[name] for name in VALUES if name in fields}


def _scales(layout: Layout, head: Head) -> dict[int, float]:
    """By the headers, a row of units under them, or a title such as `Volume in thousands`."""
    above, below = head[: layout.start - 1], head[layout.start :]
    units = [row for row in below[:1] if not any(map(_FIGURE.search, row))]
    titles = (_VOLUME_TITLE.search(" ".join(row)) for row in above)
    title = next((found[0] for found in titles if found), "")
    found: dict[int, float] = {}
    for ticker, fields in layout.groups.items():
        headers = {}
        for name, i in fields.items():
            owner, own = split_label(layout.header[i])
            own = own if ticker and owner == ticker else layout.header[i]
            headers[name] = own if meaning(own) else f"({bracketed(own)})"
            headers[name] += "".join(f" ({unit})" for unit in under(i, units))
        if "volume" in fields and any(map(has_own_size, under(fields["volume"], below))):
            del headers["volume"]
        elif "volume" in fields and title and size(headers["volume"]) == 1:
            headers["volume"] = title
        found |= {fields[name]: scale for name, scale in scales(headers).items()}
    return found
