"""One part of the morning's summary, which the page shows as a panel and the digest as lines."""

from dataclasses import dataclass, field

from lagbook.concerns import listed

MOST_IN_DIGEST = 5


@dataclass(frozen=True)
class Item:
    name: str
    cells: tuple[str, ...]
    bar: float | None = None
    """A size to draw, from -1 to 1."""
    stands_out: bool = False


@dataclass(frozen=True)
class Topic:
    id: str
    title: str
    lead: str = ""
    """The topic in a sentence."""
    items: list[Item] = field(default_factory=list)
    heads: tuple[str, ...] = ()
    """What the items' cells are, where they do not say so themselves."""
    rest: str = "Also"
    others: list[str] = field(default_factory=list)
    """The tickers that there was no room for, which `rest` introduces."""

    @property
    def lines(self) -> list[str]:
        lines = [f"{self.title}: {self.lead}".strip()]
        for item in self.items[:MOST_IN_DIGEST]:
            heads = self.heads or [""] * len(item.cells)
            cells = [
                f"{head} {cell}".strip()
                for head, cell in zip(heads, item.cells, strict=True)
                if cell
            ]
            lines.append(f"- {item.name}: {', '.join(cells)}")
        unsaid = [item.name for item in self.items[MOST_IN_DIGEST:] if item.stands_out]
        if others := list(dict.fromkeys([*unsaid, *self.others])):
            lines.append(f"- {self.rest}: {listed(others)}")
        return lines
