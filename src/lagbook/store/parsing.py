"""A user's SQL as DuckDB reads it: its tokens, and its parse tree."""

import json
from itertools import pairwise
from typing import Any, NamedTuple

import duckdb

from lagbook.sql import literal
from lagbook.store.connection import Connection, value


class Token(NamedTuple):
    text: str
    is_string: bool

    @property
    def word(self) -> str:
        return self.text.strip('"').lower()


def tokens_of(text: str) -> list[Token]:
    source = text.encode()  # DuckDB counts in bytes
    starts = [*duckdb.tokenize(text), (len(source), None)]
    return [
        Token(source[start:end].decode().strip(), kind == duckdb.token_type.string_const)
        for (start, kind), (end, _) in pairwise(starts)
        if kind != duckdb.token_type.comment
    ]


def parse_tree(con: Connection, select: str) -> dict[str, Any]:
    return json.loads(value(con, f"select json_serialize_sql({literal(select)})"))
