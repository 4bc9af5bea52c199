"""The report of a morning with every kind of trouble in it, in headless Chromium."""

import csv
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from lagbook.report import formats
from tests.book import PRICES, Book, market
from tests.browser import opened
from tests.night import night
from tests.report_page import latest, reported, saved, saved_text, shown

SCRIPT, SUM = "</script><script>window.ran=1</script>", "=1+1"
LONG = "a_model_of_volume_with_a_name_far_too_long_for_its_column"
PHONE = {"width": 360, "height": 740}
TROUBLED = f"""
backtest = 45
horizons = [1, 2, 5, 20]
[models.'{SCRIPT}']
kind = "ar"
order = 1
[models.'{SUM}']
kind = "drift"
[models.ar]
kind = "ar"
order = 14
[models.{LONG}]
kind = "ar"
order = 1
target = "log(volume)"
[models.median]
kind = "tests.plugins:Median"
tickers = ["AR"]
[portfolios.book]
holdings = {{ FALL = 100, AR = -20 }}
"""


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    """A night, and three days later one with everything in it."""
    names = [SCRIPT, SUM, "AR", "HELD", "OLD", "FALL", "SPLIT", "PAYS", "FIXED", "HUGE", "TINY"]
    bars = market(names, 200).assign(split=np.nan, dividend=np.nan)
    days = bars.date.unique()
    bars = bars[(bars.ticker != "OLD") | (bars.date <= days[-4])]

    def scale(ticker, factor, columns=PRICES, where=True):
        bars.loc[(bars.ticker == ticker) & where, columns] *= factor

    scale("HUGE", 1e5)
    scale("TINY", 1e-7)
    book = Book(tmp_path_factory.mktemp("it's a <b>"))
    night(book.from_frame(bars[bars.date <= days[-4]], TROUBLED))
    last = bars.date == days[-1]
    scale("HELD", 0.5, where=last)
    scale("FALL", 0.41, where=last)
    scale("FALL", 30, ["volume"], last)
    scale("FALL", 2.4, ["high", "open"], last)
    scale("SPLIT", 0.25)
    bars.loc[(bars.ticker == "SPLIT") & last, "split"] = 4
    scale("PAYS", 0.99, ["adj_close"], ~last)
    paid = 0.01 * bars[bars.ticker == "PAYS"].close.iloc[-2]
    bars.loc[(bars.ticker == "PAYS") & last, "dividend"] = paid
    scale("FIXED", 1.03, where=bars.date == days[-10])
    book.outcome = night(book.from_frame(bars, TROUBLED))
    reported(book)
    return book


@pytest.fixture(scope="module")
def page(browser, troubled):
    """The troubled report, for tests that leave its order and size alone."""
    with opened(browser, latest(troubled), viewport={"width": 1280, "height": 800}) as shared:
        yield shared


def test_the_script_writes_numbers_as_python_does(page):
    rng = np.random.default_rng(0)
    values = [
        0,
        1,
        -1e-9,
        999.996,
        0.00099,
        12.125,
        2.5,
        *(rng.normal(size=300) * 10 ** rng.uniform(-9, 13, 300)),
    ]
    for style in formats.NUMBERS:
        written = page.evaluate("([xs, style]) => xs.map((x) => number(x, style))", [values, style])
        assert written == [formats.number(value, style) for value in values]


@pytest.mark.parametrize(
    ("words", "where"),
    [
        ("AR", "ticker = 'AR'"),
        ("ar", "model = 'ar'"),
        ("AR, fall ar", "ticker in ('AR', 'FALL') and model = 'ar'"),
        ("5", "horizon = 5"),
        ("2d 20d ticker:ar", "horizon in (2, 20) and ticker = 'AR'"),
        ("log(volume) OLD", "quantity <> 'ret' and ticker = 'OLD'"),
    ],
)
def test_a_filter_keeps_the_rows_that_it_names(page, troubled, words, where):
    count = troubled.value(f"select count(*) from scoreboard where ticker is not null and {where}")
    assert len(saved(page, "tickers-backtest", words)) == count > 0


def test_charts_show_a_fall_as_it_was_and_each_quantity_against_its_own_yardstick(page, troubled):
    page.evaluate("location.hash = 'ticker=FALL&model=ar'")
    expect(page.locator("#ticker-name")).to_have_text("FALL")
    fall = 100 * np.expm1(troubled.returns("FALL").iloc[-1])
    assert page.evaluate("plots['chart-outcomes'].data[1].at(-1)") == pytest.approx(fall, abs=0.1)

    page.select_option("#model-choice", LONG)
    expect(page.locator("#outcomes-caption")).to_contain_text("log(volume)")
    r2 = troubled.value(
        "select oos_r2 from scoreboard where ticker = 'FALL' and model = ? and horizon = 1", LONG
    )
    (drawn,) = page.evaluate("plots['chart-error'].data.slice(1).map((line) => line.at(-1))")
    assert drawn == pytest.approx(-100 * r2, abs=0.2)

    page.evaluate("location.hash = 'ticker=AR&model=median'")
    card = page.locator("#equations article", has_text="median")
    expect(card).to_contain_text("This model gives no coefficients.")


def test_users_text_stays_text(page):
    assert {SCRIPT, SUM} <= set(shown(page, "outlook").ticker) & set(
        shown(page, "pooled-backtest").model
    )
    page.locator("#table-outlook a", has_text="script").first.click()
    expect(page.locator("#ticker-name")).to_have_text(SCRIPT)
    assert SCRIPT in page.locator("#equations h4").all_inner_texts()
    rows = list(csv.reader(io.StringIO(saved_text(page, "fits"))))
    assert page.evaluate("window.ran") is None
    assert [SCRIPT, f"'{SUM}"] in [row[:2] for row in rows]
    assert not any(cell.startswith("=") for row in rows for cell in row)


def test_the_first_screen_tells_the_morning(page, troubled):
    assert page.locator("main section").first.get_attribute("id") == "attention"
    assert page.locator("#all-clear").count() == 0
    assert page.locator("#attention code").all_inner_texts()[:2] == [
        "lagbook accept HELD",
        "lagbook run",
    ]
    failed = troubled.value("select count(*) from fits where status = 'failed'")
    assert page.inner_text("#counts") == f"9 fresh 1 stale 1 held {failed} failed fits"
    assert page.evaluate("byId('morning').getBoundingClientRect().bottom + scrollY") < 800

    fall = troubled.query("from outlook where ticker = 'FALL' and model = 'naive'").iloc[0]
    assert page.inner_text("#moves tbody tr").split() == [
        *("FALL", f"{np.expm1(fall.last_ret):.2%}", f"{fall.last_sigmas:.1f}σ"),
        *("below", "its", "band"),
    ]
    assert page.inner_text("#volatility tbody th") == "FALL"
    held = troubled.query("from portfolios where horizon = 1").iloc[0]
    assert f"{held.last_pnl:,.0f}" in page.inner_text("#books")
    assert "book lost more than its 99% value at risk." in page.inner_text("#books")
    assert page.locator("#skill th").all_inner_texts() == ["return", "log(volume)"]

    replaced = troubled.value("select forecasts_replaced from runs where run_id = 2")
    assert page.inner_text("#rewrites .lead") == (
        f"1 correction, 1 split and 1 dividend. {replaced} backtest forecasts had to be made again."
    )
    assert page.locator("#rewrites th").all_inner_texts() == ["FIXED", "SPLIT", "PAYS"]


def test_ranges_that_have_expired_are_withheld_and_every_horizon_has_its_rows(page, troubled):
    late = saved(page, "outlook", "stale held")
    assert set(zip(late.ticker, late.state, strict=True)) == {("HELD", "held"), ("OLD", "stale")}
    assert late[["lo95", "lo80", "hi80", "hi95"]].isna().all(axis=None)
    fresh = saved(page, "outlook", "fresh")
    assert (len(fresh), set(fresh.horizon)) == (9 * 4, {1, 2, 5, 20})
    assert fresh.hi95.notna().all()
    page.fill("#table-outlook input", "HUGE TINY 1d")
    closes = shown(page, "outlook").origin_close.str.replace(",", "").astype(float)
    stored = "from prices where ticker in ('HUGE', 'TINY') order by date desc, ticker limit 2"
    assert_allclose(closes, troubled.query(stored).adj_close, rtol=1e-4)
    page.fill("#table-outlook input", "")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_needs_no_sideways_scrolling_and_keeps_the_rows_names(browser, troubled, scheme):
    with opened(browser, latest(troubled), viewport=PHONE, color_scheme=scheme) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert not page.evaluate(
            "[...document.querySelectorAll('td, th, .ratios span')]"
            ".filter((cell) => cell.scrollWidth > cell.clientWidth + 1).map((c) => c.textContent)"
        )
        page.evaluate("document.querySelectorAll('.scroll').forEach((box) => box.scrollLeft = 999)")
        for cell in ("pooled-backtest tbody .model", "tickers-backtest tbody .model"):
            assert 0 < page.locator(f"#table-{cell}").first.bounding_box()["x"] < 180
