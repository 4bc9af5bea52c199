"""The SQL files, each headed by what one row is, and the quoting of text into SQL."""

import tomllib
from functools import cache
from itertools import groupby
from pathlib import Path

FOLDER = Path(__file__).parent


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


@cache
def read(name: str) -> str:
    return (FOLDER / f"{name}.sql").read_text(encoding="utf-8")


@cache
def _glossaries() -> list[dict]:
    paths = sorted(FOLDER.glob("columns/*.toml"))
    return [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]


def meanings(relation: str) -> dict[str, str]:
    """What each column's name means in a relation."""
    usual: dict[str, str] = {}
    particular: dict[str, str] = {}
    for glossary in _glossaries():
        usual |= {name: text for name, text in glossary.items() if name != "in"}
        for relations, comments in glossary.get("in", {}).items():
            particular |= comments if relation in relations.split() else {}
    return usual | particular


@cache
def migrations() -> list[str]:
    """The script that leads to each format version: the files that begin with its number."""
    paths = sorted(FOLDER.glob("migrations/*.sql"))
    return [
        "\n".join(read(f"migrations/{path.stem}") for path in files)
        for _, files in groupby(paths, key=lambda path: path.name[:4])
    ]
