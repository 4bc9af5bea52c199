"""The morning report, in headless Chromium."""

import csv
import io
import re
import shutil
import subprocess
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from lagbook import clock
from lagbook.report import formats
from lagbook.report.tables import STATIC_ROWS
from tests.book import PRICES, QUICK, Book, market, walk
from tests.browser import chromium, opened
from tests.night import night
from tests.shared import missing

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
def browser():
    with chromium() as started:
        yield started


def latest(book):
    return book.root / "reports" / "latest.html"


def reported(book):
    done = book.cli("report")
    assert done.returncode == 0, done.stderr
    return latest(book)


def shown(page, table):
    box = page.locator(f"#table-{table} table:visible")
    fields = [head.get_attribute("data-field") for head in box.locator("th[data-field]").all()]
    return pd.DataFrame(
        [row.split("\t") for row in box.locator("tbody tr").all_inner_texts()], columns=fields
    )


def saved_text(page, table):
    with page.expect_download() as download:
        page.click(f"#table-{table} .save")
    return download.value.path().read_text(encoding="utf-8-sig")


def saved(page, table, words=""):
    page.fill(f"#table-{table} input", words)
    return pd.read_csv(io.StringIO(saved_text(page, table)))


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


@pytest.mark.parametrize("javascript", [True, False])
def test_figures_equal_the_databases(browser, demo, javascript):
    with opened(browser, latest(demo), java_script_enabled=javascript) as page:
        assert "No model beats the random walk over" in page.inner_text("#skill")
        assert page.inner_text("#all-clear") == "Nothing needs attention."
        assert page.locator("#attention").count() == 0
        pooled, outlook = shown(page, "pooled-backtest"), shown(page, "outlook")
        assert page.locator("#table-coefficients .spark").count() == (
            20 if javascript else STATIC_ROWS
        )
    board = demo.query("from scoreboard where ticker is null and quantity = 'ret'")
    pooled = pooled[: len(board)]
    board = board.set_index(["model", "horizon"])
    board = board.loc[list(zip(pooled.model, pooled.horizon.astype(int), strict=True))]
    assert list(pooled.rmse_vs_naive) == [f"{x:.4f}" for x in board.rmse_vs_naive]
    assert list(pooled.cover95) == [f"{x:.1%}" for x in board.cover95]
    assert_allclose(
        pooled.rmse.astype(float) / pooled.naive_rmse.astype(float), board.rmse_vs_naive, atol=1e-3
    )
    ranges = demo.query("from outlook where model = 'naive' order by horizon, ticker")
    assert list(outlook.hi95) == [f"{x:.2f}" for x in ranges.hi95]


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


def test_sort_filter_page_and_save(browser, demo):
    with opened(browser, latest(demo)) as page:
        for table, field, query in [
            ("tickers-backtest", "rmse", "from scoreboard where ticker is not null"),
            ("coefficients", "p", "from coefficients"),
        ]:
            for _ in range(2):
                page.click(f"#table-{table} th[data-field={field}]")
            stored = demo.query(f"{query} order by {field} desc nulls last")[field]
            assert_allclose(saved(page, table)[field], stored, rtol=1e-13)

        page.focus("#table-tickers-backtest [aria-label='Next page']")
        page.keyboard.press("Enter")
        expect(page.locator("#table-tickers-backtest .pager")).to_contain_text("21–40 of")
        for _ in range(9):
            page.keyboard.press("Enter")
        assert page.evaluate("document.activeElement.ariaLabel") == "Next page"

        assert len(saved(page, "coefficients", "ibm ridge")) == 51
        table = saved(page, "coefficients", "ibm ols")
        assert page.locator("#table-coefficients tbody tr").count() == 5
    stored = demo.query("from coefficients where ticker = 'IBM' and model = 'ols' order by p desc")
    assert list(table.term) == list(stored.term)
    fields = ["estimate", "std_error", "ci_high"]
    assert_allclose(table[fields], stored[fields], rtol=1e-13)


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


def test_a_ticker_opens_by_its_link_and_its_charts_hold_its_numbers(browser, demo):
    with opened(browser, latest(demo), "#ticker=MSFT&model=ols") as page:
        assert page.inner_text("#ticker-name") == "MSFT"
        page.click("#table-outlook a:text('IBM')")
        expect(page.locator("#ticker-name")).to_have_text("IBM")
        expect(page.locator("#ticker-name")).to_be_focused()
        assert page.get_attribute("#ticker-link", "href") == "#ticker=IBM&model=ols"
        expect(page.locator("#chart-error")).to_contain_text("ols")
        expect(page.locator("#equations")).to_contain_text("u[t−1]")
        ranges, errors = page.inner_text("#ticker-ranges"), page.inner_text("#ticker-errors")
        price, error = page.evaluate(
            "[plots['chart-price'].data, plots['chart-error'].data"
            "[plots['chart-error'].series.findIndex((one) => one.label === 'ols')]]"
        )
        page.evaluate("location.hash = 'ticker=NOPE'")
        expect(page.locator("#ticker-unknown")).to_contain_text("no ticker NOPE")
        expect(page.locator("#ticker-view")).to_be_hidden()
    closes = demo.query("from prices where ticker = 'IBM' order by date").adj_close
    assert_allclose(price[1][-7:-2], closes[-5:], rtol=1e-4)
    far = demo.value(
        "select hi95 from outlook where ticker = 'IBM' and model = 'naive' and horizon = 5"
    )
    assert price[5][-1] == pytest.approx(far, rel=1e-5)
    assert f"{far:.2f}" in ranges
    board = demo.query("from scoreboard where ticker = 'IBM' and model = 'ols' and horizon = 1")
    assert f"{board.rmse_vs_naive[0]:.4f}" in errors
    assert_allclose(error[-1], -100 * board.oos_r2[0], atol=0.03)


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


def test_the_sql_on_the_page_runs(browser, demo):
    with opened(browser, latest(demo), java_script_enabled=False) as page:
        for query in page.locator("pre[data-sql]").all():
            box = page.locator(f"#table-{query.get_attribute('data-sql')}")
            count = len(demo.query(query.text_content()))
            assert count == int(box.get_attribute("data-rows"))
            assert min(count, STATIC_ROWS) == box.locator("tbody tr").count()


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


def test_the_pages_age_is_as_of_when_it_is_read(browser, demo):
    with opened(browser, latest(demo), now=clock.now() + timedelta(days=9, hours=1)) as page:
        assert "Results made 9 days ago." in page.inner_text("#age")
        assert "These results were made 9 days ago." in page.inner_text("#overdue")
        assert "Nothing needs attention" not in page.inner_text("body")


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


@pytest.fixture(scope="module")
def long_outlook(tmp_path_factory):
    book, tickers = Book(tmp_path_factory.mktemp("long")), [f"T{i:02}" for i in range(14)]
    settings = f"backtest = 5\nhorizons = {list(range(1, 13))}\n[models.d]\nkind = 'drift'"
    night(book.from_frame(market(tickers, 60), settings))
    return reported(book)


@pytest.mark.parametrize("javascript", [True, False])
def test_paper_has_every_range_under_its_column_names(browser, long_outlook, tmp_path, javascript):
    pdftotext = shutil.which("pdftotext") or missing("needs pdftotext on PATH")
    options = {"java_script_enabled": javascript, "color_scheme": "dark"}
    with opened(browser, long_outlook, **options) as page:
        if javascript:
            page.fill("#table-fits input", "T03")
            page.evaluate(
                "addEventListener('beforeprint', () => {"
                "window.ink = plots['chart-outcomes'].series[1].stroke() })"
            )
        page.pdf(path=tmp_path / "paper.pdf", prefer_css_page_size=True)
        assert not javascript or page.evaluate("window.ink") == "#1c2026"
    text = subprocess.check_output([pdftotext, "-layout", tmp_path / "paper.pdf", "-"], text=True)
    rows = [
        (len(re.findall(r"T\d\d +fresh +\d", sheet)), "Adj. close" in sheet)
        for sheet in text.split("\f")
    ]
    assert sum(count for count, _ in rows) == 14 * 12 > STATIC_ROWS
    assert all(has_names for count, has_names in rows if count)
    assert ("Filtered by “T03”" in text) == javascript


def test_live_and_backtest_breaches_add_up_and_only_the_tickers_in_use_count(
    browser, tmp_path, set_clock
):
    bars, book = market("ABCDE", 100), Book(tmp_path)
    days = bars.date.unique()
    bars.loc[(bars.date == days[-1]) & bars.ticker.isin(["A", "E"]), PRICES] *= 1.06
    set_clock(f"{days[-2]:%Y-%m-%d} 18:30")
    night(book.from_frame(bars[bars.date <= np.where(bars.ticker < "D", days[-2], days[-3])]))
    set_clock(f"{days[-1]:%Y-%m-%d} 18:30")
    night(book.from_frame(bars))
    both = book.query("from breaches where model = 'naive' and horizon = 1")
    assert set(both["mode"]) == {"live", "backtest"}
    assert f"{both.breaches.sum()} of 5 closed outside" in reported(book).read_text()

    night(book.from_frame(bars, f'tickers = ["A", "B"]\n{QUICK}'))
    with opened(browser, reported(book), now=clock.now()) as page:
        assert " of 2 closed outside" in page.inner_text("#moves")
        assert page.inner_text("#counts") == "2 fresh"
        assert set(page.locator("main a[href^='#ticker=']").all_inner_texts()) == {
            *("A", "B", "Link to this view")
        }


@pytest.mark.parametrize("tickers", ["A", "ABC"])
def test_a_mistyped_date_does_not_name_the_report(tmp_path, tickers):
    bars, book = market(tickers, 80), Book(tmp_path)
    night(
        book.from_frame(pd.concat([bars, bars[:80][-1:].assign(date=pd.Timestamp("2025-06-27"))]))
    )
    assert book.cli("report").stdout.strip().endswith("2024-06-28.html")


def test_a_report_with_nothing_fitted(browser, tmp_path):
    book = Book(tmp_path)
    book.load(walk("A", 3))
    with opened(browser, reported(book)) as page:
        assert "too early" in page.inner_text("#skill")


def test_an_earlier_days_report_shows_that_day_and_true_equations(browser, book):
    orders = "".join(f"[models.d{d}]\nkind = 'arima'\norder = [1, {d}, 0]\n" for d in (0, 2))
    book.from_frame(walk("A", 400), f"backtest = 5\n{orders}").run(as_of="2023-06-30")
    with opened(browser, latest(book)) as page:
        assert page.inner_text("h1") == "Friday 30 June 2023"
        assert " of 1 closed outside" in page.inner_text("#moves")
        assert page.locator("#equations code span:first-child").all_inner_texts() == [
            "ret =",
            "log(adj_close) =",
            "diff(ret) =",
        ]
        assert pd.Timestamp(
            page.evaluate("plots['chart-price'].data[0].at(-1)"), unit="s"
        ) == pd.Timestamp("2023-07-10")
