"""Making the next published file out of the one before, so that only its changes are written.

That is safe only if no reader still has the earlier file open. Linux can tell, on a local disk.
Anywhere else no spare is kept, and each publish writes a whole file.
"""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from lagbook.store.blocks import FIRST_BLOCK, USUAL_BLOCK_BYTES, in_threads
from lagbook.store.workspace import Workspace


def keep(workspace: Workspace) -> None:
    """Keep the published file, which is about to be replaced, under a private name."""
    with suppress(OSError):
        # Network and shared folders have no device, and may have readers that Linux cannot see.
        if sys.platform == "linux" and os.major(workspace.published.stat().st_dev):
            os.link(workspace.published, workspace.spare)


def take(workspace: Workspace, target: Path) -> None:
    """Move the spare to `target` if nothing else can read it, and otherwise let it go."""
    if _is_unused(workspace.spare):
        workspace.spare.replace(target)
    workspace.spare.unlink(missing_ok=True)


def _is_unused(path: Path) -> bool:
    """A write lease is granted only on a file that nobody has open, in this process or another."""
    if sys.platform != "linux":
        return False
    import fcntl

    with suppress(OSError), os.fdopen(os.open(path, os.O_RDWR | os.O_NOFOLLOW), "rb") as file:
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # the usual signal would end the process
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        return os.fstat(file.fileno()).st_nlink == 1
    return False


def make_equal(copy: Path, source: Path) -> set[int]:
    """Give `copy` the bytes of `source`. Gives the starts of the blocks that it had already."""
    size = source.stat().st_size
    copy.touch()
    if copy.stat().st_size > size:
        os.truncate(copy, size)

    def update(starts: range, length: int = USUAL_BLOCK_BYTES) -> set[int]:
        alike = set()
        with source.open("rb") as new, copy.open("rb+") as old:
            for start in starts:
                new.seek(start)
                old.seek(start)
                if (block := new.read(length)) != old.read(length):
                    old.seek(start)
                    old.write(block)
                elif len(block) == length:
                    alike.add(start)
        return alike

    update(range(1), FIRST_BLOCK)
    return in_threads(update, range(FIRST_BLOCK, size, USUAL_BLOCK_BYTES))
