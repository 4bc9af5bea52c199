"""Where a workspace keeps things."""

import hashlib
import os
from pathlib import Path


class Workspace:
    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root).expanduser().resolve()
        self.settings = self.root / "lagbook.toml"
        self.published = self.root / "lagbook.duckdb"
        self.reports = self.root / "reports"
        self.private = self.root / ".lagbook"
        self.working = self.private / "work.duckdb"
        self.snapshot = self.private / "snapshot.duckdb"
        """Exists only while the published file is behind."""
        self.spare = self.private / "spare.duckdb"
        """The file that was published before, which the next publish brings up to date."""
        self.yours = self.private / "yours.duckdb"
        """The analysts' own objects as last published, in case lagbook.duckdb is damaged."""
        self.scratch = self.private / "scratch"
        """Half-made files. Whoever takes the lock empties it."""
        self.server = self.private / "prefect.env"
        """The address and password of `lagbook serve`'s own server."""
        self.nights = self.private / "last_night.txt"
        """When the last few whole nights began."""
        self.due = self.private / "due.txt"
        """When `lagbook serve` means to run the next few."""


def settings_digest(workspace: Workspace) -> str | None:
    """What tells one lagbook.toml from another, without reading the settings in it."""
    if not workspace.settings.exists():
        return None
    return hashlib.sha256(workspace.settings.read_bytes()).hexdigest()


def wal_of(database: Path) -> Path:
    return database.with_name(database.name + ".wal")


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def replace_durably(finished: Path, target: Path) -> None:
    """Move a file into place, so that even a power cut leaves the old one or the new one."""
    flush(finished)
    finished.replace(target)


def write_whole(path: Path, text: str) -> None:
    """Write a small file that another process may be reading."""
    partial = path.with_name(f"{path.name}.{os.getpid()}")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)
