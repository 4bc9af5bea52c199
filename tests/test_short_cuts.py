"""A night reads only what may have changed, and must find all that a whole reading would."""

from datetime import timedelta

from pandas.testing import assert_frame_equal

from lagbook.store.following import recount
from lagbook.store.runs import start_run
from lagbook.store.workspace import Workspace
from tests.book import PRICES, market
from tests.night import night

NEWEST = "select model, ticker, newest_fit, newest_forecast from internal.progress order by all"
COUNTED = """
    select model, ticker, newest_fit, newest_forecast
    from (select model, ticker, max(origin) as newest_fit from internal.fits group by all)
    full join (select model, ticker, max(origin) as newest_forecast from internal.forecasts group by all)
        using (model, ticker)
    order by all
"""


def test_checksums_notice_bars_that_change_places(book):
    bars = market("AB", 200)
    night(book.from_frame(bars))
    for pair in ([100, 101], [50, 250]):  # two days of one ticker, and one day of two
        bars.loc[pair, [*PRICES, "volume"]] = bars.loc[pair[::-1], [*PRICES, "volume"]].to_numpy()
    night(book.from_frame(bars))
    stored = book.query("select close, volume from prices order by ticker, date")
    assert_frame_equal(stored, bars[["close", "volume"]], check_dtype=False, rtol=1e-12)


def test_the_newest_origins_are_found_however_far_back_they_lie(book):
    bars = market("AB", 300)
    night(book.from_frame(bars, 'backtest = 150\n[models.ar]\nkind = "ar"\norder = 1\n'))
    last = bars.date.max().date()
    with start_run(Workspace(book.root), "publish") as run:

        def delete(ticker, first, end):
            for table in ("fits", "forecasts"):
                rows = f"internal.{table} where ticker = ? and origin between ? and ?"
                run.con.execute(f"delete from {rows}", [ticker, first, end])

        recently = last - timedelta(3)
        delete("B", last - timedelta(120), recently - timedelta(1))
        for ticker in "AB":
            before = run.con.execute(NEWEST).fetchall()
            delete(ticker, recently, last)
            recount(run.con, recently)
            assert (
                before != run.con.execute(NEWEST).fetchall() == run.con.execute(COUNTED).fetchall()
            )
