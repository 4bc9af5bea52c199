"""The SQL files. Each begins with a comment that says what one row is."""

from pathlib import Path

FOLDER = Path(__file__).parent


def read(name: str) -> str:
    return (FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def migrations() -> list[str]:
    """The scripts that lead to each format version, the first one first."""
    return [read(f"migrations/{path.stem}") for path in sorted(FOLDER.glob("migrations/*.sql"))]
