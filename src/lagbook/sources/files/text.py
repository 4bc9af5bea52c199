"""Delimited text: CSV and its relatives."""

import csv
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path

import duckdb
from charset_normalizer import CharsetMatch, from_bytes

from lagbook.errors import InputError
from lagbook.sources.files import layout
from lagbook.sources.files.dates import Dates
from lagbook.sources.files.grid import Direct, Grid, Row, path_literal
from lagbook.sources.files.names import meaning
from lagbook.sources.files.numbers import MISSING, number_sql
from lagbook.sql import literal

SEPARATORS = "\t;|, "  # those that also occur inside cells come last
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "gb18030", "cp932", "cp949", "big5", "cp1251"]
SAMPLE_BYTES = 2**18
FOOTER_BYTES = 2**13  # a longer footer is left to the careful pass

_QUOTED_NUMBER = re.compile(r'"[^",\d\n]{0,4}\d+[.,]\d{3}[^",\d\n]{0,4}"')
_USUAL_NULLS = {"", "null", "NA", "N/A", "#N/A", "-"}


class Text(Grid):
    unit = "line"
    separator: str

    def __init__(self, con: duckdb.DuckDBPyConnection, path: Path, search: layout.Search) -> None:
        self.con, self.path = con, path
        with path.open("rb") as file:
            sample = file.read(SAMPLE_BYTES)
            file.seek(max(path.stat().st_size - 4, 0))
            self.unfinished = not file.read().rstrip(b"\0").endswith((b"\n", b"\r"))
        if len(sample) == SAMPLE_BYTES:  # do not end inside a character
            sample = sample if b"\0" in sample else sample.rstrip(bytes(range(64, 256)))
        # By the default threshold, which suits prose, a table of numbers and signs is noise.
        match = max(
            from_bytes(sample, cp_isolation=ENCODINGS, threshold=10), key=_fit, default=None
        )
        if match is None:
            raise InputError("this is not text in a known encoding. Save it as CSV in UTF-8.")
        self.encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
        self.sample = str(match)[: 2**14]

        heads = []
        for self.separator in [s for s in SEPARATORS if s in self.sample or s == ","]:
            heads.append(layout.head_of(cells for _, cells in self.rows()))
            if found := search.find(heads[-1]):
                break
        else:
            raise layout.not_found(search, heads)
        self.layout = found
        # Between commas, numbers that need no quotes have a decimal point.
        if self.separator == "," and not _QUOTED_NUMBER.search(self.sample):
            self.mark = "."

    def rows(self) -> Iterator[Row]:
        with self.path.open(encoding=self.encoding, errors="replace", newline="") as file:
            reader = csv.reader(file, delimiter=self.separator, skipinitialspace=True)
            line = 1
            try:
                for cells in reader:
                    if reader.line_num > line and _swallows_rows(cells, self.separator):
                        raise csv.Error
                    yield line, [cell.strip() for cell in cells]
                    line = reader.line_num + 1
            except csv.Error:
                raise InputError(
                    f"line {line} has a quote that is not closed, or is no row of a table. "
                    "Correct it, or save the file again as CSV."
                ) from None

    def different_dates(self) -> Iterable[str]:
        line, cells = next(self.body())
        if self.encoding == "utf_8_sig" and self._skips_alike(line):
            with suppress(duckdb.Error):
                scan = self._scan(self.path, line - 1, ["VARCHAR"] * len(cells), ".", {""})
                found = self.con.execute(f"SELECT DISTINCT c{self.layout.date} FROM {scan}")
                return {cell.strip() for (cell,) in found.fetchall()}
        return super().different_dates()

    def direct(self, dates: Dates, mark: str, scratch: Path) -> Direct | None:
        date, values, width = self.layout.date, self.layout.values, len(self.layout.header)

        def is_dated(cells: list[str]) -> bool:
            return date < len(cells) and dates.parse(cells[date]) is not None

        top = list(islice(self.body(), layout.HEAD_ROWS))
        above = next((i for i, (_, cells) in enumerate(top) if is_dated(cells)), None)
        if above is None:
            return None
        line, first = top[above]
        if len(first) < width or not (day := dates.sql(f"c{date}", first[date])):
            return None
        path, skip = self.path, line - 1
        if self.encoding != "utf_8_sig" or not self._skips_alike(line):
            path, skip = self._as_utf8(scratch / "body.csv", skip), 0
        tail = _last_lines(path, FOOTER_BYTES + 100 * width, self.separator)
        footer = list(takewhile(lambda last: not is_dated(last[1]), reversed(tail)))[::-1]
        if len(footer) == len(tail):
            return None
        if footer:
            path = shutil.copyfile(path, scratch / "body.csv") if path == self.path else path
            os.truncate(path, path.stat().st_size - sum(size for size, _ in footer))

        sampled = top + tail[-len(footer) - 20 :]
        examples = [cells for _, cells in sampled if len(cells) >= width and is_dated(cells)]
        parsed = {
            i: number_sql(f"c{i}", (c[i] for c in examples), mark, n) for i, n in values.items()
        }
        nulls = _USUAL_NULLS | ({cells[i] for cells in examples for i in values} & MISSING)
        types = ["VARCHAR" if parsed.get(i, True) else "DOUBLE" for i in range(len(first))]
        columns = [f"{sql} AS c{i}" for i, sql in (parsed | {date: day}).items() if sql]
        # Cells past the header's width must be empty, or a number has spilled over its separator.
        spilled = "".join(f"c{i}, " for i in range(width, len(first)))
        return Direct(
            f"""SELECT * REPLACE ({", ".join(columns)})
            FROM {self._scan(path, skip, types, mark, nulls)}
            WHERE CASE WHEN coalesce({spilled}NULL) IS NULL THEN true ELSE error('too wide') END""",
            top[: above + 1] + [(0, cells) for _, cells in footer if any(cells)],
        )

    def _scan(self, path: Path, skip: int, types: list[str], mark: str, nulls: set[str]) -> str:
        columns = ", ".join(f"c{i}: '{kind}'" for i, kind in enumerate(types))
        as_written = [f"c{i}" for i in (self.layout.date, self.layout.ticker) if i is not None]
        return f"""read_csv(
            {path_literal(path)}, auto_detect = false, header = false, skip = {skip},
            columns = {{{columns}}}, delim = '{self.separator}', quote = '"', escape = '"',
            decimal_separator = '{mark}', compression = 'none', hive_partitioning = false,
            nullstr = [{", ".join(map(literal, sorted(nulls)))}], force_not_null = {as_written})"""

    def _as_utf8(self, target: Path, skip: int) -> Path:
        """A copy without the first `skip` lines, with the encoding and line ends DuckDB needs."""
        with (
            self.path.open(encoding=self.encoding, errors="replace") as file,
            target.open("w", encoding="utf-8") as copy,
        ):
            list(islice(file, skip))
            shutil.copyfileobj(file, copy)
        return target

    def _skips_alike(self, line: int) -> bool:
        """Whether DuckDB counts the lines above `line` as we do. If not, it would lose rows."""
        numbers = [number for number, _ in islice(self.rows(), line)]
        one_line_each = numbers == list(range(1, line + 1))
        return one_line_each and len(set(re.findall(r"\r\n?|\n", self.sample.rstrip()))) == 1


def _fit(match: CharsetMatch) -> tuple[bool, int, int]:
    """A header has too few letters for the library's own ranking, so known column names decide."""
    cells = re.split(r'[\t;|,"\r\n]', str(match)[: 2**12])
    known = sum(meaning(cell) is not None for cell in cells if not cell.isascii())
    names = [name for name in ENCODINGS if name in match.could_be_from_charset]
    return "utf_8" in names, known, -ENCODINGS.index(names[0]) if names else -len(ENCODINGS)


def _last_lines(path: Path, size: int, separator: str) -> list[tuple[int, list[str]]]:
    """The last lines of a file in UTF-8, each as its size in bytes and its cells."""
    with path.open("rb") as file:
        cut = file.seek(max(path.stat().st_size - size, 0)) > 0
        lines = file.read().splitlines(keepends=True)[cut:]
    texts = (line.decode(errors="replace") for line in lines)
    rows = (
        next(csv.reader([text], delimiter=separator, skipinitialspace=True), []) for text in texts
    )
    return [(len(line), [c.strip() for c in row]) for line, row in zip(lines, rows, strict=True)]


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell of several lines looks like rows of the table behind a stray quote."""
    lines = (line for cell in cells for line in cell.splitlines()[1:])
    return any(
        line.count(separator) >= max(1, len(cells) - 1) and re.search(r"\d", line) for line in lines
    )
