"""Finds the table of prices among a file's first rows, or says which `--columns` would."""

from dataclasses import dataclass

from lagbook.sources.files.columns import EVERY, OPTION, Columns, positions, renamed, typed
from lagbook.sources.files.headers import named
from lagbook.sources.files.layout import Head, Layout, under
from lagbook.sources.files.names import meaning
from lagbook.sources.files.numbers import is_number
from lagbook.sources.files.quoting import shown, some
from lagbook.sources.files.shapes import bar_fields, numbers_in, tied
from lagbook.sources.files.unnamed import close_comes_first, closes_only, headerless, holds_a_day


@dataclass(frozen=True)
class PriceSearch:
    columns: Columns

    def find(self, head: Head) -> Layout | None:
        """The layout under a row that names a close, else under no header, else under tickers."""
        rows = [index for index, row in enumerate(head) if len(row) > 1]
        every = self.columns.get("close") == EVERY
        worded = [index for index in rows if not every and not _is_figures(head[index])]
        if tables := [found for index in worded if (found := named(head, index, self.columns))]:
            return _main_table(head, tables)
        if not every and (found := headerless(head, positions(self.columns))):
            return found if len(positions(self.columns)) == len(self.columns) else None
        wide = (closes_only(head, index, every) for index in rows if every or not self.columns)
        return next(filter(None, wide), None)

    def why_not(self, head: Head) -> str:
        header, likely = _likely_columns(head)
        found = f"(found: {some([cell for cell in header if cell], 12)})"
        for name, wanted in self.columns.items():
            if wanted != EVERY and not any(renamed(row, {name: wanted}) for row in head):
                return f"no column is named {shown(wanted)} {found}.\nCorrect {OPTION}."
        remedy = f"Say which they are, as in {OPTION} date=Day,close=Last."
        if likely:
            given = {**likely, **self.columns}
            remedy = f"If this is right, give {OPTION} {typed(given)}"
            remedy += f" (or 'close={EVERY}' if each column is one ticker)."
        return f"no header names both a date and a close {found}.\n{remedy}"


def _is_figures(row: list[str]) -> bool:
    return 2 * sum(cell[:1].isdigit() and cell[-1].isdigit() for cell in row) > len(row)


def _main_table(head: Head, layouts: list[Layout]) -> Layout:
    """The first table, unless it is a summary of a row or two above a longer one."""
    ends = [layout.start - 1 for layout in layouts[1:]] + [len(head)]
    sizes = []
    for layout, end in zip(layouts, ends, strict=True):
        close = next(i for i, name in layout.values.items() if "close" in name)
        sizes.append(sum(map(is_number, under(close, head[layout.start : end]))))
    for layout, rows in zip(layouts, sizes, strict=True):
        if rows > 2 or (rows and rows == max(sizes)):
            return next(same for same in layouts if same.header == layout.header)
    return layouts[0]


def _likely_columns(head: Head) -> tuple[list[str], dict[str, str]]:
    """For a refusal: the likeliest header, and the `--columns` that would read the file."""
    dated = (i for i, row in enumerate(head) if row[1:] and any(map(holds_a_day, row)))
    if (start := next(dated, None)) is None:
        return max(head, key=lambda row: sum(meaning(cell) is not None for cell in row)), {}
    rows = head[start:]
    header = head[start - 1] if start and any(head[start - 1][1:]) else []
    date = next(i for i, cell in enumerate(rows[0]) if holds_a_day(cell))
    known = {i: meaning(cell) for i, cell in enumerate(header)}
    numbers = numbers_in(rows, [i for i in range(len(rows[0])) if i != date])
    fields = bar_fields(numbers)
    if "close" not in fields:
        prices = [i for i in numbers if not known.get(i) and min(numbers[i]) > 0]
        prices = [i for i in prices if len(set(numbers[i])) > 1] or prices
        if len(prices) == 3:  # perhaps a high, a low and a close between them
            prices = sorted(prices, key=lambda i: sum(numbers[i]))[1:]
        fields = {"close": prices[0]} if prices else {}
        if len(numbers) == len(prices) == 2 and tied(*numbers.values()):
            fields = {"close": prices[not close_comes_first(rows, date, prices)]}
    if "close" in known.values():
        fields = {}
    if "date" not in known.values():
        fields = {"date": date} | fields
    return header or rows[0], {
        name: header[i] if i < len(header) and header[i] else str(i + 1)
        for name, i in fields.items()
        if not known.get(i)
    }
