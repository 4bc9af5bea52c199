"""Finding damage in a DuckDB file by the checksums of its blocks, as fast as the file can be read.

DuckDB tests a checksum only when a query reads that block, so a copy would spread damage unseen.
A file is three headers and then blocks of one size. Each begins with the checksum of its rest.
"""

import os
import re
import struct
from collections.abc import Callable, Container
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

import duckdb

from lagbook import sql
from lagbook.sql import identifier
from lagbook.store.connection import Connection, attach, column, connect

HEADER_BYTES = 4096
FIRST_BLOCK = 3 * HEADER_BYTES
USUAL_BLOCK_BYTES = 262_144
ROWS_READ_TOGETHER = 2048
PARTS_OF_A_BLOCK = 64
BLOCKS_FOR_A_THREAD = 100
_NOWHERE = 2**64 - 1
_SEED, _MULTIPLIER = 5381, 0xBF58476D1CE4E5B9

Span = tuple[int, int]
"""Where a header or a block begins in its file, and its length."""


def is_corruption(error: BaseException) -> bool:
    """DuckDB raises one type for a locked file, a full disk and a damaged block alike."""
    return isinstance(error, duckdb.SerializationException) or (
        isinstance(error, duckdb.Error)
        and bool(re.search("Corrupt database|Could not read enough bytes", str(error)))
    )


def is_damaged(path: Path, trusted: Container[int] = ()) -> bool:
    """Whether a block that is in use fails its checksum. This process must not have it open.

    `trusted` are the starts of blocks that need no test.
    """
    if not (failing := _failing(path, trusted)):
        return False
    try:  # DuckDB has the last word on which blocks are in use
        with connect() as con:
            attach(con, path, "suspect", read_only=True)
            used = set(column(con, "select block_id from pragma_metadata_info('suspect')"))
            for place, name, *_ in tables(con, "suspect"):
                table = {"table": identifier("suspect", place, name)}
                rows = con.execute(sql.read("catalog/table_blocks"), table).fetchall()
                used.update(block for (block,) in rows)
    except duckdb.Error as error:
        return is_corruption(error) or failing[0][0] < FIRST_BLOCK
    return any((start - FIRST_BLOCK) // length in used for start, length in failing)


def mend(path: Path, copy: Path) -> None:
    """Take from an earlier copy of the file each failing block that has not changed since."""
    with path.open("rb+") as file, copy.open("rb") as earlier:
        for start, length in _failing(path):
            file.seek(start)
            earlier.seek(start)
            bad, good = file.read(length), earlier.read(length)
            is_same_block = good[:8] == bad[:8] or good[8:] == bad[8:]
            if len(good) == length and is_same_block and _holds(good):
                file.seek(start)
                file.write(good)
        file.flush()
        os.fsync(file.fileno())


def tables(con: Connection, database: str) -> list[tuple[str, str, int, int]]:
    """The schema, name, and numbers of rows and columns of each table."""
    return con.execute(sql.read("catalog/sizes"), {"database": database}).fetchall()


def is_readable(con: Connection, table: str) -> bool:
    with suppress(duckdb.CatalogException, duckdb.BinderException):
        return _reads(con, f"select sum(hash(columns(*))) from {table}")
    return False


def copy_readable_rows(con: Connection, source: str, target: str, start: int, stop: int) -> None:
    """Insert the rows between two row numbers, but for those in damaged blocks."""
    rows = f"from {source} where rowid >= {start} and rowid < {stop}"
    if _reads(con, f"insert into {target} by name {rows}") or stop - start <= ROWS_READ_TOGETHER:
        return
    copy_readable_rows(con, source, target, start, (start + stop) // 2)
    copy_readable_rows(con, source, target, (start + stop) // 2, stop)


def _reads(con: Connection, statement: str) -> bool:
    try:
        con.execute(statement).fetchall()
    except duckdb.Error as error:
        if not is_corruption(error):
            raise
        return False
    return True


def _failing(path: Path, trusted: Container[int] = ()) -> list[Span]:
    with path.open("rb", buffering=0) as file:
        headers = {start: file.read(HEADER_BYTES) for start in range(0, FIRST_BLOCK, HEADER_BYTES)}
        if failing := [
            (start, HEADER_BYTES)
            for start, header in headers.items()
            if len(header) < HEADER_BYTES or not _holds(header)
        ]:
            return failing
        # Of the last two headers, the one with the higher count of checkpoints is in force.
        _, _, free_list, count, length = max(
            struct.unpack_from("<5Q", headers[start], 8)
            for start in (HEADER_BYTES, 2 * HEADER_BYTES)
        )
        length = length or USUAL_BLOCK_BYTES
        every = range(FIRST_BLOCK, FIRST_BLOCK + count * length, length)
        starts = in_threads(partial(_failing_among, path, trusted), every)
        if starts:  # a free block may never have been written, or have been torn by a crash
            starts -= {FIRST_BLOCK + n * length for n in _free_blocks(file, free_list, length)}
        return [(start, length) for start in sorted(starts)]


def _failing_among(path: Path, trusted: Container[int], starts: range) -> set[int]:
    block, failing = bytearray(starts.step), set()
    with path.open("rb", buffering=0) as file:
        for start in starts:
            if start not in trusted:
                file.seek(start)
                if file.readinto(block) < len(block) or not _holds(block):
                    failing.add(start)
    return failing


def in_threads(pick: Callable[[range], set[int]], starts: range) -> set[int]:
    """The blocks that a pass over a file picks out, with the pass shared among the cores."""
    each = max(BLOCKS_FOR_A_THREAD, -(-len(starts) // (os.cpu_count() or 1)))
    with ThreadPoolExecutor() as threads:
        parts = threads.map(pick, (starts[i : i + each] for i in range(0, len(starts), each)))
        return set[int]().union(*parts)


def _free_blocks(file: BinaryIO, pointer: int, length: int) -> set[int]:
    """A count and then block numbers, in parts of blocks that each point to the next."""
    words: list[int] = []
    part_words = (length - 8) // PARTS_OF_A_BLOCK // 8
    while pointer != _NOWHERE and (not words or len(words) <= words[0]):
        part, number = divmod(pointer, 1 << 56)
        file.seek(FIRST_BLOCK + number * length)
        if len(block := file.read(length)) < length or not _holds(block):
            return set()
        pointer, *more = struct.unpack_from(f"<{part_words}Q", block, 8 + 8 * part * part_words)
        words += more
    return set(words[1 : 1 + words[0]]) if words else set()


def _holds(block: bytes | bytearray) -> bool:
    """Whether a block matches its checksum."""
    import numpy as np

    words = np.frombuffer(block, "<u8")
    return bool(words[0] == np.bitwise_xor.reduce(words[1:] * np.uint64(_MULTIPLIER)) ^ _SEED)
