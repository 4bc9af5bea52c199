"""Spreadsheets: the one sheet of a workbook that holds the table."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, CellError

from lagbook.errors import InputError
from lagbook.sources.files import layout
from lagbook.sources.files.grid import Grid, Row, check_size
from lagbook.sources.files.numbers import Stored
from lagbook.sources.files.quoting import some

# A workbook is read into memory whole.
MAX_BYTES = 100 * 10**6
MAX_UNPACKED_BYTES = 1000 * 10**6


class Workbook(Grid):
    def __init__(self, path: Path, search: layout.Search) -> None:
        check_size(path.stat().st_size, MAX_BYTES, "the workbook")
        try:
            sheets = _sheets(path)
        except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError):
            raise InputError(
                "this is a damaged or protected workbook or archive. "
                "Unpack it, or save it again as .xlsx or CSV."
            ) from None
        heads = {name: layout.head_of(map(_texts, rows)) for name, rows in sheets.items()}
        found = {name: one for name, head in heads.items() if (one := search.find(head))}
        if not found:
            raise layout.not_found(search, heads.values())
        if len(found) > 1:
            raise InputError(
                f"several sheets hold data ({some(list(found))}). Save each as a file of its own."
            )
        name, self.layout = found.popitem()
        self.cells = sheets[name]

    def rows(self) -> Iterator[Row]:
        return enumerate(map(_texts, self.cells), start=1)


def _sheets(path: Path) -> dict[str, Sequence[Sequence[object]]]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_size(size, MAX_UNPACKED_BYTES, "the unpacked workbook")
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    return {s.name: s.to_python(skip_empty_area=False, preserve_errors=True) for s in sheets}


def _texts(row: Sequence[object]) -> list[str]:
    return [_text(cell) for cell in row]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return Stored(repr(cell).removesuffix(".0"))
    return cell.value if isinstance(cell, CellError) else str(cell).strip()
