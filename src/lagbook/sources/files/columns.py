"""The user's own word on which column holds what, as in `--columns close=PRC,volume=VOL`."""

import re
import shlex
from collections.abc import Mapping

from lagbook.errors import InputError
from lagbook.sources.files.names import NAMES, key, meaning
from lagbook.sources.files.quoting import plain, shown

OPTION = "--columns"
EVERY = "*"  # as the close: each column holds the closes of the ticker that heads it

Columns = Mapping[str, str]  # our name → a header, a position counted from 1, or "" for none


def parse_columns(given: str | Columns | None) -> dict[str, str]:
    """Checks the text `close=PRC,volume=VOL`, or such a mapping, and gives the mapping."""
    if isinstance(given, str):
        items = re.split(r"[,;](?=[\w ]+=)", given.strip(" ,")) if given.strip() else []
        if not all("=" in item for item in items):
            raise InputError(f"{OPTION} {shown(given)} is not of the form close=PRC,volume=VOL.")
        pairs = [item.partition("=")[::2] for item in items]
    else:
        pairs = list((given or {}).items())
    ours, columns = {key(name): name for name in NAMES}, {}
    for name, header in pairs:
        if key(name) not in ours:
            raise InputError(
                f"{OPTION} has {shown(name)} on the left of =, where one of these must stand: "
                f"{', '.join(NAMES)}. The file's header goes on the right, as in close=PRC."
            )
        if ours[key(name)] in columns:
            raise InputError(f"{OPTION} names {ours[key(name)]} twice. Remove one.")
        columns[ours[key(name)]] = str(header).strip().strip("\"'")
    return columns


def typed(columns: Columns) -> str:
    """`columns` as one word of a shell command."""
    return shlex.quote(",".join(f"{name}={plain(header, 200)}" for name, header in columns.items()))


def positions(columns: Columns) -> dict[str, int]:
    """The columns that are given by position, counted from 0."""
    return {n: int(h) - 1 for n, h in columns.items() if re.fullmatch(r"[1-9]\d{0,3}", h)}


def renamed(row: list[str], columns: Columns) -> list[str] | None:
    """A row with our names where `columns` puts them, and nowhere else. None if one is absent."""
    names = ["" if meaning(cell) in columns else cell for cell in row]
    for name, header in columns.items():
        places = [
            i for i, cell in enumerate(row) if header and cell.casefold() == header.casefold()
        ]
        if not places and header.isdecimal() and 0 < int(header) <= len(row):
            places = [int(header) - 1]
        if header and not places:
            return None
        for place in places:
            names[place] = name
    return names
