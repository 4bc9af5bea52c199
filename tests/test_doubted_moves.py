"""A move that is late or not believed is never shown as a number."""

import numpy as np
import pytest

from tests.book import PRICES, QUICK, Book, market
from tests.night import night

HOLDINGS = """
[portfolios.book]
holdings = { SOUND = 10, LATE = -10, HELD = 10, GAP = 10 }
[portfolios.calm]
holdings = { SOUND = 1 }
"""


@pytest.fixture(scope="module")
def doubted(tmp_path_factory):
    bars = market(["SOUND", "LATE", "HELD", "GAP", "HALVED"], 150)
    days = bars.date.unique()
    bars.loc[(bars.ticker == "HELD") & (bars.date == days[-1]), PRICES] *= 0.5
    halved = (bars.ticker == "HALVED") & (bars.date >= days[100])
    bars.loc[halved, PRICES] *= 0.5
    bars = bars[(bars.ticker != "LATE") | (bars.date != days[-1])]
    bars = bars[(bars.ticker != "GAP") | (bars.date != days[-2])]
    book = Book(tmp_path_factory.mktemp("doubted"))
    night(book.from_frame(bars, QUICK + HOLDINGS))
    return book, bars


def test_a_result_names_the_holdings_that_it_leaves_out(doubted):
    book, bars = doubted
    pnl = book.query("from contributions where portfolio = 'book'").set_index("ticker").pnl
    gain = 10 * bars[bars.ticker == "SOUND"].close.diff().iloc[-1]
    assert pnl.dropna().to_dict() == pytest.approx({"SOUND": gain})
    assert book.value("select count(pnl) from contributions") == 2
    last = book.value("select last_pnl from portfolios where portfolio = 'book'")
    assert last == pytest.approx(gain)
    assert book.cli("report").returncode == 0
    page = (book.root / "reports" / "latest.html").read_text(encoding="utf-8")
    assert page.count("last day leaves out") == 1
    assert "last day leaves out GAP, HELD, LATE." in page


@pytest.mark.parametrize(
    "arguments", [("adj_close ~ t", "--ticker", "HELD"), ("close[SOUND] ~ close[HELD]",)]
)
def test_a_regression_leaves_out_a_held_price(doubted, arguments):
    fit = doubted[0].regress(*arguments)["fit"]
    assert (fit["n"], fit["left_out"], fit["data_warning"]) == (149, 1, None)
    assert "HELD without a value on 1 of its days: large_move" in fit["left_out_because"]


def test_a_regression_on_prices_warns_of_a_move_that_is_not_believed(doubted):
    book, bars = doubted
    day = np.datetime64(bars.date.unique()[100], "D")

    def warning(formula, *options):
        return book.regress(formula, "--ticker", "HALVED", *options)["fit"]["data_warning"]

    assert f"do not believe ({day}: " in warning("adj_close ~ t")
    assert warning("adj_close ~ t", "--from", str(day)) is None
    assert warning("ret ~ lag(ret)") is None
