"""The command line. Commands import what they need when they run, so that quick ones stay quick."""

import atexit
import gc
import io
import logging
import os
import sys
from importlib import import_module

from lagbook.cli.app import app
from lagbook.errors import LagbookError

__all__ = ["app", "main"]

# Each module adds its commands to `app`, and the help lists them in this order.
for _commands in ("setting_up", "running", "querying", "regressing", "comparing", "mending"):
    import_module(f"lagbook.cli.{_commands}")


def _allow_any_text() -> None:
    """Tickers and file names need not be ASCII, though a service's locale often is."""
    if sys.getfilesystemencoding() == "ascii":  # only a fresh interpreter can change that
        arguments = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, arguments, os.environ | {"PYTHONUTF8": "1"})
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def main() -> None:
    _allow_any_text()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the work is spread over cores by ticker
    gc.set_threshold(200_000)  # imports make millions of objects and no garbage
    atexit.register(gc.freeze)
    log = logging.getLogger("lagbook")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="lagbook")
    except LagbookError as error:
        print(f"lagbook: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        print(f"lagbook: {error}. Check the path, its permissions and free space.", file=sys.stderr)
        sys.exit(1)
