"""Opens a file of any kind as a grid, and puts the file's name before every refusal."""

import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

import duckdb

from lagbook.errors import InputError
from lagbook.sources.files.grid import Grid, check_size
from lagbook.sources.files.layout import Search
from lagbook.sources.files.parquet import Parquet
from lagbook.sources.files.quoting import plain, some
from lagbook.sources.files.text import Text
from lagbook.sources.files.workbook import Workbook

_GZIP, _ZIP, _OLD_WORKBOOK = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


@contextmanager
def opened(
    con: duckdb.DuckDBPyConnection, path: Path, search: Search
) -> Iterator[tuple[Grid, Path]]:
    """The file's grid and a scratch folder. Any failure inside becomes one InputError."""
    try:
        with TemporaryDirectory(prefix="lagbook-") as scratch:
            yield _grid(con, path, Path(scratch), search), Path(scratch)
        return
    except InputError as error:
        cause = str(error)
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError):
        cause = "the compressed file is damaged or cut short. Save or download it again."
    except OSError as error:
        cause = f"cannot be read ({error.strerror}). Check the path and its permissions."
    except (duckdb.Error, UnicodeError) as error:
        detail = plain(str(error).partition("\n")[0], 120)
        cause = f"cannot be read ({detail}).\nIf it is damaged, save or download it again."
    raise InputError(f"{plain(path.name or str(path), 255)}: {cause}")


def _grid(con: duckdb.DuckDBPyConnection, path: Path, scratch: Path, search: Search) -> Grid:
    """The first bytes say what kind of file it is, whatever its name."""
    check_size(path.stat().st_size)
    if not path.is_file():
        raise InputError("this is not a file. Name the files themselves.")
    if _magic(path).startswith(_GZIP):
        with gzip.open(path) as packed:
            path = _unpack(packed, scratch / "gunzipped")
    if _magic(path) == _ZIP and zipfile.is_zipfile(path):
        path = _unzip(path, scratch / "unzipped")
    magic = _magic(path)
    if magic == b"PAR1":
        return Parquet(con, path, search)
    return Workbook(path, search) if magic in (_ZIP, _OLD_WORKBOOK) else Text(con, path, search)


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _unzip(path: Path, target: Path) -> Path:
    """The one file in an archive. A workbook is an archive too, and stays as it is."""
    with zipfile.ZipFile(path) as archive:
        if _WORKBOOK_PARTS & set(archive.namelist()):
            return path
        names = [n for n in archive.namelist() if not n.endswith("/")]
        names = [n for n in names if not PurePosixPath(n).name.startswith(".")]  # macOS adds these
        if len(names) != 1:
            raise InputError(f"the archive holds {len(names)} files ({some(names)}). Unpack it.")
        try:
            with archive.open(names[0]) as packed:
                return _unpack(packed, target)
        except RuntimeError:
            raise InputError("the archive needs a password or a rare method. Unpack it.") from None


def _unpack(packed: IO[bytes] | BufferedIOBase, target: Path) -> Path:
    with target.open("wb") as unpacked:
        while block := packed.read(2**20):
            unpacked.write(block)
            check_size(unpacked.tell(), what="the unpacked file")
    return target
