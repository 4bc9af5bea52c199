"""The report, in headless Chromium."""

import csv
import io
import shutil
from contextlib import contextmanager

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect, sync_playwright

from tests.book import PRICES, Book, walk
from tests.shared import missing

SCRIPT, SUM = "</script><script>window.ran=1</script>", "=1+1"


@pytest.fixture(scope="module")
def browser():
    path = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or missing("needs chromium on PATH")
    )
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@contextmanager
def opened(browser, path, fragment="", **options):
    """A page that must log no error and ask for nothing but itself."""
    page, trouble = browser.new_page(**options), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on(
        "request",
        lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url),
    )
    page.goto(path.as_uri() + fragment)
    if options.get("java_script_enabled", True) and path.name == "latest.html":
        page.wait_for_selector("body[data-drawn]")
    yield page
    page.close()
    assert trouble == []


def latest(book):
    return book.root / "reports" / "latest.html"


def shown(page, table):
    fields = [
        head.get_attribute("data-field")
        for head in page.locator(f"#table-{table} th[data-field]").all()
    ]
    return pd.DataFrame(
        [row.split("\t") for row in page.locator(f"#table-{table} tbody tr").all_inner_texts()],
        columns=fields,
    )


def saved(page, table):
    with page.expect_download() as download:
        page.click(f"#table-{table} .save")
    return download.value.path().read_text(encoding="utf-8-sig")


@pytest.fixture(scope="module")
def troubled(tmp_path_factory, prefect_server):
    held = walk("HELD", 200)
    held.loc[199, PRICES] /= 2
    bars = pd.concat([walk(SCRIPT, 200), walk(SUM, 200), held, walk("OLD", 200)[:-2]])
    models = f"[models.'{SCRIPT}']\nkind = 'ar'\norder = 1\n[models.'{SUM}']\nkind = 'drift'"
    book = Book(tmp_path_factory.mktemp("it's a <b>")).from_frame(bars, models)
    book.run()
    return book


@pytest.mark.parametrize("javascript", [True, False])
def test_figures_equal_the_databases(browser, demo, javascript):
    with opened(browser, latest(demo), java_script_enabled=javascript) as page:
        assert (
            page.inner_text("#verdict")
            == "No model beats the random walk over 249 trading days of backtest."
        )
        assert page.locator("#attention").count() == 0
        pooled, outlook = shown(page, "pooled-backtest"), shown(page, "outlook")
        assert page.locator("#table-coefficients .spark").count() == (20 if javascript else 85)
    board = demo.query("from scoreboard where ticker is null").set_index(["model", "horizon"])
    board = board.loc[list(zip(pooled.model, pooled.horizon.astype(int), strict=True))]
    assert list(pooled.rmse_vs_naive) == [f"{x:.4f}" for x in board.rmse_vs_naive]
    assert list(pooled.cover95) == [f"{x:.1%}" for x in board.cover95]
    ranges = demo.query("from outlook where model = 'naive' and horizon = 5 order by ticker")
    assert list(outlook.far_hi95) == [f"{x:.2f}" for x in ranges.hi95]


def test_sort_filter_page_and_save(browser, demo):
    with opened(browser, latest(demo)) as page:
        for _ in range(2):
            page.click("#table-tickers-backtest th[data-field=rmse]")
        assert (
            shown(page, "tickers-backtest").rmse[0]
            == f"{demo.value('select max(rmse) from scoreboard'):.2%}"
        )
        page.click("#table-tickers-backtest [aria-label='Next page']")
        expect(page.locator("#table-tickers-backtest .pager")).to_contain_text("21–40 of 60")
        page.fill("#table-coefficients input", "ibm ols")
        table = pd.read_csv(io.StringIO(saved(page, "coefficients")))
        assert page.locator("#table-coefficients tbody tr").count() == 5
        page.fill("#table-coefficients input", "ibm ridge")
        expect(page.locator("#table-coefficients tbody")).to_contain_text("5 of 51 terms")
    stored = demo.query(
        "from coefficients where ticker = 'IBM' and model = 'ols' order by position"
    )
    assert list(table.term) == list(stored.term)
    assert_allclose(
        table[["estimate", "std_error", "ci_high"]],
        stored[["estimate", "std_error", "ci_high"]],
        rtol=5e-4,
        atol=5e-8,
    )


def test_a_ticker_opens_by_its_link_and_its_charts_hold_its_numbers(browser, demo):
    with opened(browser, latest(demo), "#ticker=MSFT") as page:
        assert page.inner_text("#ticker-name") == "MSFT"
        page.click("#table-outlook a:text('IBM')")
        expect(page.locator("#ticker-name")).to_have_text("IBM")
        page.select_option("#model-choice", "ols")
        expect(page.locator("#chart-error")).to_contain_text("ols")
        expect(page.locator("#equations")).to_contain_text("u[t−1]")
        price, error = page.evaluate(
            "[plots['chart-price'].data, plots['chart-error'].data[1 + about.models.indexOf('ols')]]"
        )
    assert_allclose(
        price[1][-7:-2],
        demo.query("from prices where ticker = 'IBM' order by date").adj_close[-5:],
        rtol=1e-4,
    )
    assert_allclose(
        price[5][-1],
        demo.value(
            "select hi95 from outlook where ticker = 'IBM' and model = 'naive' and horizon = 5"
        ),
        rtol=1e-5,
    )
    assert_allclose(
        error[-1],
        -100
        * demo.value(
            "select oos_r2 from scoreboard where ticker = 'IBM' and model = 'ols' and horizon = 1"
        ),
        atol=0.03,
    )


def test_the_sql_on_the_page_runs(browser, demo):
    with opened(browser, latest(demo), java_script_enabled=False) as page:
        for query in page.locator("pre[data-sql]").all():
            assert (
                len(demo.query(query.text_content()))
                == page.locator(f"#table-{query.get_attribute('data-sql')} tbody tr").count()
            )


def test_users_text_stays_text(browser, troubled):
    with opened(browser, latest(troubled)) as page:
        assert {SCRIPT, SUM} <= set(shown(page, "outlook").ticker) & set(
            shown(page, "pooled-backtest").model
        )
        page.locator("#table-outlook a", has_text="script").click()
        expect(page.locator("#ticker-name")).to_have_text(SCRIPT)
        assert SCRIPT in page.locator("#equations h4").all_inner_texts()
        rows = list(csv.reader(io.StringIO(saved(page, "fits"))))
        assert page.evaluate("window.ran") is None
    assert [SCRIPT, f"'{SUM}"] in [row[:2] for row in rows]
    assert not any(cell.startswith("=") for row in rows for cell in row)


def test_what_needs_attention_comes_first_with_its_remedy(browser, troubled):
    with opened(browser, latest(troubled)) as page:
        assert page.locator("main section").first.get_attribute("id") == "attention"
        assert page.locator("#attention code").all_inner_texts() == [
            "lagbook accept HELD",
            "lagbook run",
        ]
        assert page.locator(".tiles b").all_inner_texts()[:3] == ["2", "1", "1"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_needs_no_sideways_scrolling(browser, troubled, scheme):
    with opened(
        browser, latest(troubled), viewport={"width": 360, "height": 740}, color_scheme=scheme
    ) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_report_with_nothing_fitted(browser, tmp_path):
    book = Book(tmp_path)
    book.load(walk("A", 3))
    assert book.cli("report").returncode == 0
    with opened(browser, latest(book)) as page:
        assert "too early" in page.inner_text("#verdict")


@pytest.mark.parametrize(
    ("arguments", "chart"),
    [
        (["ret[IBM] ~ ret[MSFT] + ret[AAPL]", "--subsets"], "plane"),
        (["close[IBM] ~ poly(t, 3)", "--subsets"], "each subset"),
        (["ret[IBM] ~ poly(ret[MSFT], 2)"], "fitted line"),
        (
            ["ret[IBM] ~ lags(ret[IBM], 8)", "--method", "lasso", "--penalty", "1e-4,1e-3"],
            "penalty path",
        ),
    ],
)
def test_a_regression_page_has_its_charts(browser, demo, tmp_path, arguments, chart):
    assert demo.cli("regress", *arguments, "--html", str(tmp_path / "fit.html")).returncode == 0
    with opened(browser, tmp_path / "fit.html") as page:
        assert "[IBM] = " in page.inner_text("#equation")
        assert page.locator("figure", has_text=chart).locator("path").count() >= 2
        assert "nan" not in page.inner_html("section.figures")


def test_an_earlier_days_report_shows_that_day_and_true_equations(browser, book):
    orders = "".join(f"[models.d{d}]\nkind = 'arima'\norder = [1, {d}, 0]\n" for d in (0, 2))
    book.from_frame(walk("A", 400), f"backtest = 5\n{orders}").run(as_of="2023-06-30")
    with opened(browser, latest(book)) as page:
        assert page.inner_text("#breaches").startswith("On 2023-06-30")
        assert page.locator("#equations code span:first-child").all_inner_texts() == [
            "ret =",
            "log(adj_close) =",
            "diff(ret) =",
        ]
        assert pd.Timestamp(
            page.evaluate("plots['chart-price'].data[0].at(-1)"), unit="s"
        ) == pd.Timestamp("2023-07-10")
