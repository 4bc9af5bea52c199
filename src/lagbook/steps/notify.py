"""One message, through Apprise, when a run needs a person."""

import logging
from collections.abc import Iterable

from lagbook.config.file import notify_urls
from lagbook.config.secrets import expand, redact
from lagbook.errors import InputError
from lagbook.store.workspace import Workspace

log = logging.getLogger("lagbook")

CUT = "…\nThe rest is in `lagbook status` and the report."


def unset_variable(urls: Iterable[str]) -> str | None:
    """What keeps these URLs from being read from the environment, if anything does."""
    try:
        for url in urls:
            expand(url)
    except InputError as error:
        return str(error)
    return None


def notify(workspace: Workspace, title: str, body: str, *, warning: bool = True) -> None:
    """Reads `notify` by itself, so that a mistake elsewhere in the settings is reported too."""
    if not (urls := notify_urls(workspace.settings)):
        return
    import apprise

    # Apprise's own log repeats parts of the URLs, which hold secrets.
    logging.getLogger("apprise").disabled = True
    services, failed = apprise.Apprise(), False
    for url in urls:
        failed |= bool(unset_variable([url])) or not services.add(expand(url))
    title, body = f"lagbook {workspace.root.name}: {title}", redact(body or title)
    for service in services:
        text = body
        if service.overflow_mode == apprise.OverflowMode.UPSTREAM:  # else the URL says what to do
            service.overflow_mode = apprise.OverflowMode.TRUNCATE
            room = service.body_maxlen - len(title) - len("\r\n")
            if len(body) > room > 2 * len(CUT):
                text = body[: room - len(CUT.encode())] + CUT
        failed |= not apprise.Apprise(service).notify(
            title=title,
            body=text,
            body_format=apprise.NotifyFormat.TEXT,
            notify_type=apprise.NotifyType.WARNING if warning else apprise.NotifyType.INFO,
        )
    if failed:
        log.warning("The notification could not be sent. Check `notify` in lagbook.toml.")
