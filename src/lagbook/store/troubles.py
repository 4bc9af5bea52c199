"""DuckDB's and the disk's failures, in words that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from lagbook.errors import LagbookError
from lagbook.store.blocks import is_corruption


@contextmanager
def damage_explained() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        if "replaying WAL" in str(error):
            raise LagbookError(
                f"{str(error).splitlines()[0]}\nIf you have restored a backup, that .wal belongs "
                "to the file that it replaced. Move the .wal away."
            ) from error
        if not is_corruption(error):
            raise
        raise LagbookError(
            f"A database file is damaged: {str(error).splitlines()[0]}\n"
            "Run `lagbook publish`, which rebuilds it from the other copy."
        ) from error


@contextmanager
def plain_errors() -> Iterator[None]:
    """Trouble with the disk, as a short message."""
    try:
        with damage_explained():
            yield
    except (
        OSError,
        duckdb.IOException,
        duckdb.FatalException,
        duckdb.TransactionException,
    ) as error:
        raise LagbookError(
            f"{str(error).splitlines()[0]}\nThe last published results are whole. "
            "Check the disk's free space and the folder's permissions, then run again."
        ) from error
