"""What needs a person, at the top of the report and of the digest."""

from collections.abc import Iterable
from dataclasses import dataclass

from lagbook.concerns import ALL_CLEAR, Concern, Group, grouped, listed

MOST_OF_A_KIND = 2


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
