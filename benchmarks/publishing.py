"""What publishing costs, beside a plain copy of the file, with and without an analyst's table.

python -m benchmarks.publishing
"""

import shutil
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import duckdb

from lagbook.store import blocks
from lagbook.store.publish import publish
from lagbook.store.working import open_store
from lagbook.store.workspace import Workspace, flush

FILLING = "create table internal.filling as select random() a, random() b from range(14_000_000)"


def seconds(work):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def main(folder):
    workspace = Workspace(folder)

    def open_and_publish():
        with open_store(workspace, "publish") as store:
            assert publish(store) is None

    def copy():
        flush(shutil.copyfile(workspace.working, folder / "plain"))

    with open_store(workspace, "publish") as store:
        store.con.execute(FILLING)
        publish(store)
    rows = {
        "a plain copy, flushed to disk": seconds(copy),
        "testing every checksum": seconds(lambda: blocks.is_damaged(workspace.working)),
        "open and publish": seconds(open_and_publish),
    }
    with duckdb.connect(workspace.published) as con:
        con.execute("create table notes as from range(1000)")
    rows["open and publish, with an analyst's table"] = seconds(open_and_publish)
    print(f"| a file of {workspace.working.stat().st_size / 1e6:.0f} MB | seconds |\n|---|---|")
    for name, taken in rows.items():
        print(f"| {name} | {taken:.2f} |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
