"""URLs hold keys and tokens: they may come from the environment, and they reach no message."""

import os
import re
from collections.abc import Iterator
from typing import Any

from lagbook.errors import InputError

URL = re.compile(r"""(?<![\w+.-])(?P<scheme>[\w+.-]+)://(?P<rest>[^\s"'<>`\\]*)""")
VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
_SECRET_NAME = re.compile(r"notif|secret|token|passw|api_?key|^key$|hook|^url$", re.IGNORECASE)
_HOST_IS_NO_SECRET = ("http", "https", "tcp", "tls")
_SHORTEST_SECRET = 6
_from_environment: set[str] = set()


def expand(text: str) -> str:
    """The text with each ${NAME} replaced by that environment variable."""

    def look_up(match: re.Match[str]) -> str:
        if not (found := os.environ.get(match[1], "").strip()):
            raise InputError(f"the environment variable {match[1]} is not set.")
        _from_environment.add(found)
        return found

    return VARIABLE.sub(look_up, text)


def redact(text: str, *secrets: str) -> str:
    """The text without these secrets, what `expand` has read, or more of a URL than its host."""

    def shorten(url: re.Match[str]) -> str:
        rest = url["rest"].rstrip(".,:;)")
        host = re.split(r"[/?#]", rest.rpartition("@")[2])[0]
        if url["scheme"] not in _HOST_IS_NO_SECRET or re.search(r"[/?#].*@", rest):
            host = ""
        shown = rest if rest == host else f"{host}/…" if host else "…"
        return f"{url['scheme']}://{shown}{url['rest'][len(rest) :]}"

    for secret in sorted({*secrets, *_from_environment}, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "…")
    return URL.sub(shorten, text)


def secrets_in(table: dict[str, Any]) -> list[str]:
    """The texts in a settings file whose key says that they are secret, however it is misplaced."""
    return [text for keys, text in _texts(table) if keys and _SECRET_NAME.search(keys[-1])]


def without_secrets(item: Any, key: str = "") -> Any:
    """Settings, with "…" for each text whose key says that it is secret."""
    if isinstance(item, dict):
        return {name: without_secrets(inner, name) for name, inner in item.items()}
    if isinstance(item, list):
        return [without_secrets(inner, key) for inner in item]
    return "…" if isinstance(item, str) and _SECRET_NAME.search(key) else item


def refuse_stray_urls(table: dict[str, Any]) -> None:
    """A URL anywhere but in its own settings would be stored with a model, or printed."""
    for keys, text in _texts(table):
        is_in_place = keys in (("notify",), ("dask",)) or keys[:1] + keys[2:] == ("series", "url")
        if keys[-1] in ("notify", "dask") and len(keys) > 1:
            header = ".".join(keys[:-1])
            raise InputError(f"{keys[-1]} is under [{header}]. Move it above the first [table].")
        if any("://" in part for part in (*keys, "" if is_in_place else text)):
            raise InputError(
                f"{'.'.join(keys)} holds a URL, which may be a secret. URLs go only in `notify` "
                "and `dask`, above the first [table], and in the `url` of a series."
            )


def _texts(item: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each value with the keys that lead to it. One that is no text counts as empty."""
    if isinstance(item, dict) and (item or not keys):
        for key, inner in item.items():
            yield from _texts(inner, (*keys, key))
    elif isinstance(item, list) and item:
        for inner in item:
            yield from _texts(inner, keys)
    else:
        yield keys, item if isinstance(item, str) else ""
