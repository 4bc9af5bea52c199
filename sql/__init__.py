"""The SQL files, each headed by what one row is, and the quoting of text into SQL."""

import tomllib
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def read(name: str) -> str:
    return (FOLDER / f"{name}.sql").read_text(encoding="utf-8")


@cache
def meanings(relation: str) -> dict[str, str]:
    """What each column's name means in a relation."""
    glossary = tomllib.loads((FOLDER / "views" / "columns.toml").read_text(encoding="utf-8"))
    particular = glossary.pop("in").get(relation, {})
    return glossary | particular


def migrations() -> list[str]:
    """The scripts that lead to each format version, the first one first."""
    return [read(f"migrations/{path.stem}") for path in sorted(FOLDER.glob("migrations/*.sql"))]
