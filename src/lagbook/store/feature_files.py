"""One of the workspace's features/*.sql: its text, what it reads, and what identifies it."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from lagbook.errors import InputError
from lagbook.hashing import content_hash, short_hash
from lagbook.sql import literal
from lagbook.store.connection import Connection, nodes
from lagbook.store.guard import require_one_select
from lagbook.store.parsing import parse_tree, tokens_of

_MAKE_ROWS = ("range", "generate_series", "unnest", "repeat", "json_each", "json_tree")
_WHOLE_PAST = 100_000
_READ_FILES = re.compile(r"read_\w+|parquet_scan")


class FeatureError(InputError):
    """Its words begin with the file at fault, and end without a full stop."""


@dataclass(frozen=True)
class FeatureFile:
    name: str
    query: str
    """The select, with each path made absolute and each line where it was."""
    relations: frozenset[str]
    """The names that it reads from, in small letters."""
    texts: frozenset[str]
    """What it has in single quotes, which may be tickers or the names of series."""
    aliases: frozenset[str]
    """The names that it gives with `as`, in small letters."""
    reads_market: bool
    fingerprint: str
    """Comments, spacing and the case of its words aside."""
    data: str
    """A hash of the files that it reads."""
    paths: frozenset[Path]
    """Those files, resolved."""
    reach: int
    """How many earlier rows its windows over dates read, at the most."""


def label(name: str) -> str:
    return f"features/{name}.sql"


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Put the file's name, and the line if DuckDB gives one, before whatever goes wrong."""
    try:
        yield
    except FeatureError:
        raise
    except (duckdb.Error, InputError, OSError, UnicodeError) as error:
        words, _, place = str(error).partition("\n\nLINE ")
        line = f", line {place.partition(':')[0]}" if place else ""
        cause = re.sub(r"^[\w ]+ Error: ", "", " ".join(words.splitlines()[:2]))
        if isinstance(error, UnicodeError):
            cause = "it is not UTF-8 text"
        raise FeatureError(f"{label(name)}{line}: {cause[:300].rstrip('.! ')}") from None


def read_feature(con: Connection, path: Path) -> FeatureFile:
    name, root = path.stem, path.parent.parent
    with blamed_on(name):
        text = path.read_text(encoding="utf-8-sig")
        require_one_select(con, text)
        parts = list(nodes(parse_tree(con, text)))
        relations, patterns = _sources(parts)
        query, contents, paths = text, [], set()
        for pattern in sorted(patterns):
            absolute = _absolute(root, pattern)
            found = sorted(glob.glob(absolute, recursive=True))  # noqa: PTH207
            if not found:
                raise fault_at(name, text, pattern, f"there is no file {pattern} in the workspace")
            contents += [(Path(each).name, content_hash(Path(each))) for each in found]
            paths |= {Path(each).resolve() for each in found}
            for quoted in (literal(pattern), f'"{pattern}"'):
                query = query.replace(quoted, literal(absolute))
    words = [t.text if t.is_string else t.word for t in tokens_of(text) if t.text != ";"]
    aliases = {part["alias"].lower() for part in parts if "class" in part and part.get("alias")}
    return FeatureFile(
        name, query, frozenset(relations), frozenset(_texts(parts)), frozenset(aliases),
        "market" in words, short_hash(words), short_hash(contents), frozenset(paths), _reach(parts),
    )  # fmt: skip


def fault_at(name: str, text: str, word: str, cause: str) -> FeatureError:
    """An error on the first line that has the word outside a comment."""
    sought = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)", re.IGNORECASE)
    lines = enumerate(text.split("\n"), start=1)
    found = (f", line {n}" for n, line in lines if sought.search(line.partition("--")[0]))
    return FeatureError(f"{label(name)}{next(found, '')}: {cause}")


def _reach(parts: list[dict[str, Any]]) -> int:
    """Windows of different lengths may be nested, so they add up."""
    lengths = set()
    for window in (part for part in parts if part.get("class") == "WINDOW"):
        ordered_by = [node.get("column_names", [""])[-1] for node in nodes(window["orders"])]
        if "date" not in map(str.lower, ordered_by):
            continue
        count = None
        if window["type"] == "WINDOW_LAG":
            steps = window["arguments"][1:2]
            count = _whole_number(steps[0]["expression"]) if steps else 1
        elif window["start"] == "EXPR_PRECEDING_ROWS":
            count = _whole_number(window["start_expr"])
        lengths.add(_WHOLE_PAST if count is None else count)
    return min(sum(lengths), _WHOLE_PAST)


def _whole_number(expression: dict[str, Any]) -> int | None:
    text = str(expression.get("literal", {}).get("text"))
    return int(text) if text.isdigit() else None


def _sources(parts: list[dict[str, Any]]) -> tuple[set[str], set[str]]:
    """The relations and the patterns of files that a parse tree reads."""
    relations, patterns = set(), set()
    for part in parts:
        if part.get("type") == "BASE_TABLE":
            table, place = part["table_name"], [part["catalog_name"], part["schema_name"]]
            if not any(place) and re.search(r"[./\\]", table):
                patterns.add(table)
            elif place in (["", ""], ["", "main"]):
                relations.add(table.lower())
            else:
                relations.add(".".join([*filter(None, place), table]).lower())
        elif part.get("type") == "TABLE_FUNCTION":
            function = part["function"]["function_name"].lower()
            if _READ_FILES.fullmatch(function):
                patterns |= _texts(list(nodes(part["function"]["children"][:1])))
            elif function not in _MAKE_ROWS:
                relations.add(function)
    # A common table expression may take a relation's name, and still read that relation.
    for part in parts:
        for named in part.get("cte_map", {}).get("map", []):
            inside = list(nodes(named))
            if any(node.get("type") == "RECURSIVE_CTE_NODE" for node in inside) or not any(
                str(node.get("table_name")).lower() == named["key"].lower() for node in inside
            ):
                relations.discard(named["key"].lower())
    return relations, patterns


def _texts(parts: list[dict[str, Any]]) -> set[str]:
    constants = (part["value"] for part in parts if part.get("class") == "CONSTANT")
    return {each["value"] for each in constants if isinstance(each.get("value"), str)}


def _absolute(root: Path, pattern: str) -> str:
    if "://" in pattern:
        raise InputError("a feature cannot read a URL. Make that a series in lagbook.toml")
    return str(Path(glob.escape(str(root))) / Path(pattern).expanduser())
