"""Users' SQL may read any file and export to most, but never writes to the workspace's own.

A read-only connection guards one database. It can still attach another, and copy to any path.
DuckDB lets a statement write only where its own text says so, never through a view or a macro,
so the text is all that needs a look.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise, takewhile
from pathlib import Path
from typing import Any

import duckdb

from lagbook.errors import InputError
from lagbook.sql import literal
from lagbook.store.connection import Connection, nodes, value
from lagbook.store.parsing import Token, parse_tree, tokens_of
from lagbook.store.workspace import Workspace, wal_of

_OTHER_WAYS_TO_WRITE = frozenset(
    {
        *("profile_output", "profiling_output", "save_location"),
        *("log_query_path", "http_logging_output", "storage_path", "storage_config"),
        *("temp_directory", "secret_directory", "extension_directory", "home_directory"),
        *("file_search_path", "import_database", "json_execute_serialized_sql"),
    }
)
"""Settings and functions that write a file, move where a path leads, or run SQL from elsewhere."""
_BEFORE_A_PATH = frozenset({"or", "replace", "database", "if", "not", "exists"})
Parameters = Sequence[Any] | Mapping[str, Any]


def guarded(con: Connection, workspace: Workspace, text: str, parameters: Parameters = ()) -> str:
    """Run all of a user's statements but the last, and give that one, checked, to be run."""
    _refuse_other_ways_to_write(tokens_of(text))
    statements = [statement.query for statement in con.extract_statements(text)]
    if not statements:
        raise InputError('The query is empty. Try `lagbook sql "from scoreboard"`.')
    price_files = _price_files(con, workspace)
    for remaining, statement in zip(reversed(range(len(statements))), statements, strict=True):
        for path in _paths_written(con, tokens_of(statement), parameters):
            if _is_own(workspace, path, price_files):
                raise InputError(
                    f"Queries here are read-only, and cannot attach or write to {path}: the "
                    "workspace's own files are there. Export to another path."
                )
        if remaining:
            con.execute(statement)
    return statements[-1]


def require_one_select(con: Connection, text: str) -> None:
    """Refuse all but one select that only reads. That is safe on a connection that can write."""
    _refuse_other_ways_to_write(tokens_of(text))
    kinds = [statement.type for statement in con.extract_statements(text)]
    if kinds == [duckdb.StatementType.MULTI]:
        raise InputError("A PIVOT here must list its columns, as in `on name in ('a', 'b')`.")
    if kinds != [duckdb.StatementType.SELECT]:
        raise InputError("It must be one select, and nothing else.")
    tree = parse_tree(con, text)
    if tree["error"] or any(
        str(node.get("type")).endswith("_QUERY_NODE")  # an insert, update, delete or copy
        or str(node.get("function_name")).lower().endswith("checkpoint")
        for node in nodes(tree)
    ):
        raise InputError("It must only read: a select here cannot change or export anything.")


def _refuse_other_ways_to_write(tokens: list[Token]) -> None:
    words = [token.word for token in tokens]
    if ("import", "database") in pairwise(words):
        words.append("import_database")
    if found := _OTHER_WAYS_TO_WRITE.intersection(words):
        raise InputError(f"Queries here are read-only, so {min(found)} cannot be used.")


def _paths_written(con: Connection, tokens: list[Token], parameters: Parameters) -> Iterator[str]:
    """The path after each ATTACH, EXPORT DATABASE and COPY ... TO, as DuckDB will read it."""
    words = [token.word for token in tokens]
    depths = list(accumulate((word == "(") - (word == ")") for word in words))
    writing_at: set[int] = set()
    for at, word in enumerate(words):
        if word in ("copy", "export"):
            writing_at.add(depths[at])
        if word == "attach" or (word in ("to", "database") and depths[at] in writing_at):
            start = at + 1 + len(list(takewhile(_BEFORE_A_PATH.__contains__, words[at + 1 :])))
            if start < len(tokens):
                yield _path_at(con, tokens, depths, start, parameters)


def _path_at(
    con: Connection, tokens: list[Token], depths: list[int], start: int, parameters: Parameters
) -> str:
    """A path is text in quotes, a parameter, an expression in brackets, or a bare name."""
    first, end = tokens[start], start + 1
    if first.is_string:
        end = start + len(list(takewhile(lambda token: token.is_string, tokens[start:])))
    elif first.text == "(":
        end = depths.index(depths[start] - 1, start) + 1
    elif first.text == "$":
        end += 1
    elif first.text != "?":
        while end < len(tokens) and "." in (tokens[end].text, tokens[end - 1].text):
            end += 1
        return "".join(token.text.strip('"') for token in tokens[start:end])
    expression = [_bound(tokens, at, parameters) for at in range(start, end)]
    return str(value(con, "select " + "\n".join(expression)))


def _bound(tokens: list[Token], at: int, parameters: Parameters) -> str:
    """A token's text, with a parameter's value in the place of its mark."""
    text = tokens[at].text
    if text == "?":
        name = str(sum(token.text == "?" for token in tokens[: at + 1]))
    elif tokens[at - 1].text == "$":
        name = text
    else:
        return "" if text == "$" else text
    named = parameters.items() if isinstance(parameters, Mapping) else enumerate(parameters, 1)
    for key, given in named:
        if str(key).lower() == name.lower():
            return literal(given)
    raise InputError(f"The path to write to needs parameter {name}, which was not given.")


def _price_files(con: Connection, workspace: Workspace) -> list[Path]:
    """Those that the night reads. An export over one would be taken for its new prices."""
    rows = con.execute("select path from lagbook.internal.loaded_files").fetchall()
    return [workspace.root / path for (path,) in rows]


def _is_own(workspace: Workspace, written: str, price_files: list[Path]) -> bool:
    """Whether a path, by any link or spelling, is one of the workspace's files or holds them."""
    for prefix in ("duckdb:", "file://localhost", "file://", "file:"):
        if written.lower().startswith(prefix):
            written = written[len(prefix) :]
    given = Path(os.path.expanduser(written.partition("?")[0]))  # noqa: PTH111  (never raises)
    path, root = given.resolve(), workspace.root
    files = [workspace.settings, workspace.published, wal_of(workspace.published), *price_files]
    files += [*workspace.private.glob("*"), *root.glob("lagbook.damaged-*")]
    folders = [root, *root.parents]
    for name, suffix in (("features", ".sql"), ("models", ".py"), ("reports", ".html")):
        files += (root / name).glob(f"*{suffix}")
        folders += [root / name] if (root / name).is_dir() else []
    return any(_same(path, own) for own in (*files, *folders)) or any(
        _same(part, workspace.private) for part in (path, *path.parents)
    )


def _same(path: Path, own: Path) -> bool:
    try:
        return path.samefile(own)
    except OSError:  # one is not there yet, and some file systems ignore case
        return str(path).casefold() == str(own.resolve()).casefold()
