"""One message, through Apprise, when a run needs a person."""

import logging
import tomllib

from lagbook.store.workspace import Workspace

log = logging.getLogger("lagbook")


def notify(workspace: Workspace, title: str, body: str) -> None:
    """Reads `notify` by itself, so that a mistake elsewhere in the settings is reported too."""
    try:
        urls = tomllib.loads(workspace.settings.read_text(encoding="utf-8-sig")).get("notify")
    except (OSError, ValueError):
        return
    if not urls:
        return
    import apprise

    # Apprise's own log repeats parts of the URLs, which hold secrets.
    logging.getLogger("apprise").disabled = True
    sent = apprise.Apprise(urls).notify(
        title=f"lagbook {workspace.root.name}: {title}",
        body=body or title,
        body_format=apprise.NotifyFormat.TEXT,
        notify_type=apprise.NotifyType.WARNING,
    )
    if not sent:
        log.warning("The notification could not be sent. Check `notify` in lagbook.toml.")
