"""Saving the file at a URL. The URL may hold a key, so no message and no log has it."""

import logging
import time
from pathlib import Path

import httpx

from lagbook.config.secrets import expand
from lagbook.errors import InputError
from lagbook.sources.files import MAX_BYTES
from lagbook.sources.patience import Patience
from lagbook.sources.source import Failure

PAUSES = (1.0, 4.0)
TIMEOUT_SECONDS = 30
LONGEST_DOWNLOAD_SECONDS = 600
_PASSING = "If that lasts, check the series' url in lagbook.toml."
_LASTING = "Check the series' url in lagbook.toml, and any key in it."


def download(url: str, target: Path) -> None:
    """Raises an InputError with the cause on one line, and the remedy on the next."""
    logging.getLogger("httpx").addFilter(_is_not_a_request)
    try:
        address = expand(url)
    except InputError as error:
        raise InputError(f"{error}\nSet it where the night runs.") from None
    if failure := Patience(PAUSES).ask(lambda: _attempt(address, target)):
        raise InputError(f"{failure.cause}\n{failure.remedy}")


def _is_not_a_request(record: logging.LogRecord) -> bool:
    """httpx logs the whole URL of every request."""
    return not str(record.msg).startswith("HTTP Request")


def _attempt(url: str, target: Path) -> Failure | None:
    deadline = time.monotonic() + LONGEST_DOWNLOAD_SECONDS
    try:
        with httpx.stream("GET", url, timeout=TIMEOUT_SECONDS, follow_redirects=True) as reply:
            if (status := reply.status_code) != 200:
                cause = f"the server answered HTTP {status}"
                if status == 429 or status >= 500:
                    return Failure("down", cause, _PASSING)
                return Failure("refused", cause, _LASTING)
            with target.open("wb") as saved:
                for block in reply.iter_bytes():
                    saved.write(block)
                    if saved.tell() > MAX_BYTES or time.monotonic() > deadline:
                        return Failure("refused", "the download is too large or slow", _LASTING)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError):
        return Failure("refused", "the url is not a valid address", _LASTING)
    except httpx.TimeoutException:
        return Failure("unreachable", "the server did not answer in time", _PASSING)
    except httpx.HTTPError:
        return Failure("unreachable", "the connection failed or was cut short", _PASSING)
    return None
