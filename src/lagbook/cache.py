"""A folder for files that only save time, and can be deleted at any moment."""

import atexit
import getpass
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path


def is_writable(folder: Path) -> bool:
    """Make the folder if need be, and try it: permissions alone do not show a read-only disk."""
    try:
        folder.mkdir(mode=0o755, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@cache
def cache_folder() -> Path:
    """In the user's cache, or else among the temporary files. Only the user can open it."""
    with suppress(RuntimeError):  # an account with no home
        usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lagbook"
        if is_writable(usual):
            usual.chmod(0o700)
            return usual
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    spare = Path(tempfile.gettempdir()) / f"lagbook-{user}"
    if is_writable(spare) and spare.lstat().st_uid == user and not spare.lstat().st_mode & 0o022:
        spare.chmod(0o700)
        return spare
    passing = tempfile.mkdtemp(prefix="lagbook-")
    atexit.register(shutil.rmtree, passing, ignore_errors=True)
    return Path(passing)
