"""How the workspace in this folder was made. It runs only in a checkout of commit 0685548.

python make.py FOLDER
"""

import gzip
import shutil
import sys
from pathlib import Path
from tempfile import mkdtemp
from unittest import mock

import duckdb
import pandas as pd

from tests.book import PRICES, Book, sample

SETTINGS = """backtest = 12
window = 120

[models.drift]
kind = "drift"

[models.ar]
kind = "ar"
order = 2

[models.ols]
kind = "ols"
formula = "ret ~ ret_lag1 + lag(market)"
errors = "hac"

[models.arima]
kind = "arima"

[models.beta]
kind = "ols"
formula = "ret ~ market"
"""


def main(folder):
    book = Book(Path(mkdtemp()) / "book")
    bars = sample("AAPL", "IBM", "MSFT").query("date >= '2012-07-01'").reset_index(drop=True)
    bars = bars[bars.date != "2012-09-12"]

    def night(day):
        evening = pd.Timestamp(f"{day} 18:30", tz="America/New_York").tz_convert("UTC")
        with mock.patch("lagbook.clock.now", evening.to_pydatetime):
            book.from_frame(bars[bars.date <= day], SETTINGS).run()
            if day == "2013-02-25":
                assert book.cli("accept", "IBM", "2012-09-13").returncode == 0

    night("2013-02-25")
    night("2013-02-26")
    bars.loc[(bars.ticker == "MSFT") & (bars.date < "2013-02-27"), "adj_close"] *= 0.99
    bars.loc[(bars.ticker == "AAPL") & (bars.date == "2013-02-14"), PRICES] *= 1.004
    night("2013-02-27")
    with duckdb.connect(book.published) as con:
        con.execute("create table notes as select 'AAPL' as ticker, 'watch this' as note")
        con.execute("create view noted as from outlook join notes using (ticker)")
    night("2013-02-28")

    for name in ("lagbook.toml", "prices.csv"):
        shutil.copy(book.root / name, folder)
    for path in (book.published, book.root / ".lagbook" / "work.duckdb"):
        (folder / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
