"""Reading lagbook.toml."""

import re
import tomllib
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

from lagbook.config.resolved import Config, parse
from lagbook.config.secrets import URL, VARIABLE, redact, refuse_stray_urls, secrets_in
from lagbook.errors import InputError

LONGEST_NOTIFY_LINES = 200


def load(path: Path) -> Config:
    table = _read(path)
    try:
        refuse_stray_urls(table)
        return parse(table, path.parent)
    except InputError as error:
        raise InputError(f"{path.name}: {redact(str(error), *secrets_in(table))}") from None


def notify_urls(path: Path) -> list[str]:
    """The URLs in `notify` as they were typed, even when the file is no longer valid TOML."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return []
    if not (start := re.search(r"""^[ \t]*["']?notify["']?[ \t]*[=:]""", text, re.MULTILINE)):
        return []
    lines = text[start.end() :].splitlines(keepends=True)[:LONGEST_NOTIFY_LINES]
    for typed in accumulate(lines):
        with suppress(tomllib.TOMLDecodeError):
            urls = tomllib.loads(f"notify = {typed}")["notify"]
            return [str(url) for url in (urls if isinstance(urls, list) else [urls])]
    # The mistake is in `notify` itself: take what looks like a URL, up to the next setting.
    typed = re.split(r"\n\s*(?:\[|\w+\s*=)", "".join(lines))[0]
    words = re.split(r"""[\s"'“”‘’\[\],]+""", re.sub(r"(?<!\S)#.*", "", typed))
    return [word for word in words if URL.match(word) or VARIABLE.match(word)]


def _read(path: Path) -> dict[str, Any]:
    try:
        _keep_private(path)
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise InputError(
            f"There is no {path.name} in {path.parent}. Run `lagbook init AAPL MSFT` there, "
            "or name the workspace with -C DIR."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path.name} is not valid TOML: {redact(str(error))}. Text goes in straight quotes; "
            "a path with backslashes in single ones."
        ) from None


def _keep_private(path: Path) -> None:
    """Only its owner may read a file with a URL in it, even one in a comment."""
    mode = path.stat().st_mode
    if mode & 0o077 and b"://" in path.read_bytes():
        with suppress(OSError):  # it is somebody else's, or on a read-only disk
            path.chmod(mode & 0o700)
