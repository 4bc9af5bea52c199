"""The checksums that spare a night its file's history miss no change in it."""

import os
import random

import pandas as pd

from lagbook.steps.fetch import fetch
from lagbook.store.runs import start_run
from lagbook.store.workspace import Workspace
from tests.book import Book, walk


def test_the_stored_bars_follow_a_file_whose_tickers_end_on_different_days(tmp_path):
    book = Book(tmp_path / "book").settings('source = "files"\nfiles = "*.csv"')
    path = book.root / os.fsdecode(b"caf\xe9.csv")  # a name that is not UTF-8
    bars = pd.concat([walk(ticker, 600) for ticker in "ABCD"], ignore_index=True)
    day = bars.groupby("ticker").cumcount()
    ends = bars.ticker.map({"A": 580, "B": 580, "C": 570, "D": 590})
    chance, lost = random.Random(1), []
    for night in range(8):
        held = bars[day <= ends + night].drop(lost)
        held.to_csv(path, index=False)
        with start_run(Workspace(book.root), "run", whole=True) as run:
            fetch(run)
            stored = run.con.sql("select ticker, date, volume from internal.bars order by all")
            assert stored.fetchall() == list(
                zip(held.ticker, held.date.dt.date, held.volume, strict=True)
            )
        rows = held.index[held.ticker == "ABCD"[night % 4]]
        lost.append(rows[-2] if night < 4 else chance.choice(rows[1:-2]))
        bars.loc[chance.choice(held.index), "volume"] *= 2
