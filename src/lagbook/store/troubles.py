"""DuckDB's and the disk's failures, in words that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from lagbook.errors import LagbookError


@contextmanager
def plain_errors() -> Iterator[None]:
    """Trouble with the disk, as a short message."""
    try:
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
