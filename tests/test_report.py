"""The morning report's figures, links and dates, in headless Chromium."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from lagbook import clock
from lagbook.report.tables import STATIC_ROWS
from tests.book import PRICES, QUICK, Book, market, walk
from tests.browser import opened
from tests.night import night
from tests.report_page import latest, reported, saved, shown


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


def test_the_sql_on_the_page_runs(browser, demo):
    with opened(browser, latest(demo), java_script_enabled=False) as page:
        for query in page.locator("pre[data-sql]").all():
            box = page.locator(f"#table-{query.get_attribute('data-sql')}")
            count = len(demo.query(query.text_content()))
            assert count == int(box.get_attribute("data-rows"))
            assert min(count, STATIC_ROWS) == box.locator("tbody tr").count()


def test_the_pages_age_is_as_of_when_it_is_read(browser, demo):
    with opened(browser, latest(demo), now=clock.now() + timedelta(days=9, hours=1)) as page:
        assert "Results made 9 days ago." in page.inner_text("#age")
        assert "These results were made 9 days ago." in page.inner_text("#overdue")
        assert "Nothing needs attention" not in page.inner_text("body")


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
