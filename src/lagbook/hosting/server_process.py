"""Prefect's API on loopback. Prints its port, or nothing if the user has a server configured.

It never opens the database in PREFECT_HOME, which another version of Prefect may have migrated.
"""

import asyncio
import gc
import os
import shutil
import signal
import socket
import sqlite3
import sys
from contextlib import ExitStack, closing, suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from lagbook.cache import cache_folder
from lagbook.hosting.children import end_with_parent
from lagbook.store.workspace import replace_durably


def main(port: int, home: str | None = None) -> None:
    """With no `home`, the server has a database of its own that goes when it ends."""
    end_with_parent()
    signal.signal(signal.SIGTERM, _end_tidily)
    gc.disable()  # the imports make millions of objects and no garbage
    with ExitStack() as stack:
        folder = Path(home or stack.enter_context(TemporaryDirectory(prefix="lagbook-prefect-")))
        database = folder / "prefect.db"
        empty = cache_folder() / f"prefect-{version('prefect')}.db"
        is_new = not database.exists()
        is_copy = is_new and _copied(empty, database)
        os.environ.update(
            PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{database}",
            PREFECT_SERVER_DATABASE_MIGRATE_ON_START="false",
            PREFECT_SERVER_MEMO_STORE_PATH=str(folder / "memo.toml"),
            PREFECT_SERVER_UI_STATIC_DIRECTORY=str(folder / "ui"),
        )
        from prefect.settings import get_current_settings

        if get_current_settings().api.url:
            return
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            sys.exit(f"lagbook: Port {port} cannot be used: {error}")
        print(listener.getsockname()[1], flush=True)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        if not is_copy:
            _migrate(database)
            if is_new:
                _keep(database, empty)
        _serve(listener)


def _end_tidily(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit()


def _copied(empty: Path, database: Path) -> bool:
    """Making Prefect's tables takes many seconds, so an empty database is kept to copy."""
    with suppress(OSError, sqlite3.Error):
        shutil.copyfile(empty, database)
        with closing(sqlite3.connect(database)) as con:
            con.execute("select * from alembic_version")
            if con.execute("pragma quick_check").fetchall() == [("ok",)]:
                return True
    database.unlink(missing_ok=True)
    return False


def _keep(database: Path, empty: Path) -> None:
    with suppress(OSError, sqlite3.Error), TemporaryDirectory(dir=empty.parent) as folder:
        partial = Path(folder) / empty.name
        with closing(sqlite3.connect(database)) as con:
            con.execute("vacuum into ?", [str(partial)])
        replace_durably(partial, empty)


def _migrate(database: Path) -> None:
    from prefect.server.database import provide_database_interface

    try:
        asyncio.run(provide_database_interface().create_db())
    except Exception as error:
        cause = str(error).partition("\n")[0]
        sys.exit(
            f"lagbook: Prefect cannot use {database}: {cause}\n"
            "Delete that folder. It holds only the history that Prefect's UI shows."
        )


def _serve(listener: socket.socket) -> None:
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(final=True)
    gc.freeze()
    gc.enable()
    uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on")).run([listener])


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:])
