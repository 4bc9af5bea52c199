"""Delimited text: CSV and its relatives."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from lagbook.errors import InputError
from lagbook.sources.files import layout
from lagbook.sources.files.columns import Columns
from lagbook.sources.files.dates import Dates
from lagbook.sources.files.grid import Grid, Row
from lagbook.sources.files.quoting import path_literal
from lagbook.sql import literal

SEPARATORS = "\t;|, "  # those that also occur inside cells come last
# Prices hold too few letters to tell one single-byte code page from another, so only one is listed.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
SAMPLE_BYTES = 2**18

_QUOTED_NUMBER = re.compile(r'"[^",\d\n]{0,4}\d+[.,]\d{3}[^",\d\n]{0,4}"')
_NULLS = ", ".join(literal(marker) for marker in ("", "null", "NA", "N/A", "#N/A", "-"))


class Text(Grid):
    unit = "line"

    def __init__(self, path: Path, columns: Columns) -> None:
        self.path = path
        with path.open("rb") as file:
            sample = file.read(SAMPLE_BYTES)
        if len(sample) == SAMPLE_BYTES:
            sample = sample.rstrip(bytes(range(128, 256)))  # do not end inside a character
        # By the default threshold, which suits prose, a table of numbers and signs is noise.
        match = from_bytes(sample, cp_isolation=ENCODINGS, threshold=10).best()
        if match is None:
            raise InputError("this is not text in a known encoding. Save it as CSV in UTF-8.")
        self.encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
        self.sample = str(match)[: 2**14]

        heads = []
        for self.separator in [s for s in SEPARATORS if s in self.sample] or [","]:
            heads.append(layout.head_of(cells for _, cells in self.rows()))
            if found := layout.find(heads[-1], columns):
                break
        else:
            raise layout.not_found(heads[0])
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

    def direct(self, dates: Dates, mark: str) -> str | None:
        line, cells = next(self.body())
        date, ticker, values = self.layout.date, self.layout.ticker, self.layout.values
        if self.encoding != "utf_8_sig" or len(cells) != len(self.layout.header):
            return None
        if not self._skips_alike(line) or not (day := dates.sql(f"c{date}", cells[date])):
            return None
        types = (f"c{i}: '{'DOUBLE' if i in values else 'VARCHAR'}'" for i in range(len(cells)))
        as_written = f"'c{date}'" if ticker is None else f"'c{date}', 'c{ticker}'"
        return f"""
            SELECT * REPLACE ({day} AS c{date}) FROM read_csv(
                {path_literal(self.path)}, auto_detect = false, header = false, skip = {line - 1},
                columns = {{{", ".join(types)}}}, delim = '{self.separator}', quote = '"',
                escape = '"', decimal_separator = '{mark}', compression = 'none',
                nullstr = [{_NULLS}], force_not_null = [{as_written}], hive_partitioning = false)
        """

    def _skips_alike(self, line: int) -> bool:
        """Whether DuckDB counts the lines above `line` as we do. If not, it would lose rows."""
        numbers = [number for number, _ in islice(self.rows(), line)]
        one_line_each = numbers == list(range(1, line + 1))
        return one_line_each and len(set(re.findall(r"\r\n?|\n", self.sample.rstrip()))) == 1


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell of several lines looks like rows of the table behind a stray quote."""
    lines = (line for cell in cells for line in cell.splitlines()[1:])
    return any(
        line.count(separator) >= max(1, len(cells) - 1) and re.search(r"\d", line) for line in lines
    )
