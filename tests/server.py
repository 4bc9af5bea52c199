"""A Prefect server that outlives one run of pytest, which spares each run its start.

python -m tests.server FILE &
LAGBOOK_TEST_PREFECT=FILE pytest -k something
"""

import sys
from pathlib import Path

from lagbook.hosting.server import OwnServer

if __name__ == "__main__":
    server, path = OwnServer.temporary(), Path(sys.argv[1])
    access = server.ready()
    path.touch(mode=0o600)
    path.write_text(f"{access.url} {access.password}")
    server.child.process.wait()
