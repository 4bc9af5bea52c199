"""Rewriting the banner at the top of latest.html, when a night begins or fails."""

import re
from datetime import datetime

from lagbook.concerns import Concern
from lagbook.report.pages import render
from lagbook.store.workspace import Workspace, write_whole

_BANNER = re.compile(r"<!--banner-->.*?<!--/banner-->", re.DOTALL)


def show_failures(workspace: Workspace, failures: list[Concern]) -> None:
    """Put these at the top of latest.html. It needs no database, since there may be none."""
    values = {"failures": failures, "name": workspace.root.name}
    if not _set_banner(workspace, render("banner", began=None, **values)):
        workspace.reports.mkdir(exist_ok=True)
        write_whole(workspace.reports / "latest.html", render("no_results", began=None, **values))


def show_night_begun(workspace: Workspace, began: datetime, failures: list[Concern]) -> None:
    """Say so in latest.html, where it stays if the night is killed."""
    _set_banner(workspace, render("banner", began=began, failures=failures))


def _set_banner(workspace: Workspace, banner: str) -> bool:
    """Gives whether there was a page with a place for it."""
    path = workspace.reports / "latest.html"
    page = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    page, found = _BANNER.subn(lambda _: banner, page, count=1)
    if found:
        write_whole(path, page)
    return bool(found)
