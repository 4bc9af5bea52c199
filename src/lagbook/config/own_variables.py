"""Which variables a workspace's series and feature files may give, before any is read or run."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from lagbook.config.series import Series, may_give
from lagbook.variables import BUILT_IN, Catalogue, Entry, Known

EVER_DEFINED = Path(".lagbook", "variables.txt")
"""The variables that feature files have given, so that losing one stops only what reads it."""
_UNLISTED_COLUMNS = re.compile(
    r"(select|distinct|[.,])\s*\*|\bcolumns\s*\(|\bpivot\b|\A\s*from\b(?!.*\bselect\b)",
    re.IGNORECASE | re.DOTALL,
)


def feature_paths(folder: Path) -> list[Path]:
    """Editors' and macOS's hidden files are left out."""
    found = (folder / "features").glob("*.[sS][qQ][lL]")
    return sorted(path for path in found if not path.name.startswith((".", "~")))


def may_define(path: Path, variable: str) -> bool:
    """Whether a feature file names the variable, or selects columns without naming them."""
    try:
        text = re.sub(r"--.*", "", path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError):
        return True
    named = re.search(rf"(?<!\w){re.escape(variable)}(?!\w)", text, re.IGNORECASE)
    return bool(named or _UNLISTED_COLUMNS.search(text))


def ever_defined(folder: Path) -> set[str]:
    with suppress(OSError, UnicodeError):
        return set((folder / EVER_DEFINED).read_text(encoding="utf-8").splitlines())
    return set()


def presumed(names: Iterable[str], series: Mapping[str, Series], folder: Path | None) -> Catalogue:
    """The built-in variables, with the series and those of the `names` that may be the user's."""
    earlier = ever_defined(folder) if folder else set()
    paths = feature_paths(folder) if folder else []
    entries = []
    for name in sorted({*names, *series, *earlier} - {*BUILT_IN}):
        givers = [table for key, table in series.items() if may_give(key, name)]
        if any(table.in_advance for table in givers):
            entries.append(Entry(name, Known.IN_ADVANCE))
        elif givers or name in earlier or any(may_define(path, name) for path in paths):
            entries.append(Entry(name))
    return BUILT_IN.with_entries(entries)
