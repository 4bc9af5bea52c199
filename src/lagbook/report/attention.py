"""What needs a person, at the top of the report and of the digest."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from lagbook.concerns import Concern, Group, grouped, listed
from lagbook.report.pages import render
from lagbook.store.workspace import Workspace, write_whole

ALL_CLEAR = "Nothing needs attention."
OF_A_RUN = ("run_failed", "run_stopped")
MOST_OF_A_KIND = 2
_BANNER = re.compile(r"<!--banner-->.*?<!--/banner-->", re.DOTALL)


@dataclass(frozen=True)
class Kind:
    """The concerns of one code. A long run of them is told by its first few."""

    first: list[Group]
    rest: list[Group]

    @property
    def rest_in_brief(self) -> str:
        names = [
            name for group in self.rest for name in group.tickers or [group.concern.model or ""]
        ]
        named = listed(list(dict.fromkeys(filter(None, names))), 20)
        kind = self.first[0].concern.code.replace("_", " ")
        return f"Also {kind}: {named or f'{len(self.rest):,} more'}."


def by_kind(concerns: Iterable[Concern]) -> list[Kind]:
    codes: dict[str, list[Group]] = {}
    for group in grouped(concerns):
        codes.setdefault(group.concern.code, []).append(group)
    return [
        Kind(groups[:MOST_OF_A_KIND], groups[MOST_OF_A_KIND:])
        if len(groups) > MOST_OF_A_KIND + 1
        else Kind(groups, [])
        for groups in codes.values()
    ]


def digest(concerns: Iterable[Concern], news: str) -> str:
    """The night's message: its concerns, kept short so that the news has room, then the news."""
    lines = []
    for kind in by_kind(concerns):
        lines += [*map(str, kind.first), *([kind.rest_in_brief] if kind.rest else [])]
    return "\n".join([*(lines or [ALL_CLEAR]), "", news])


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
