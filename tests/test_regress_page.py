"""The regression page, in headless Chromium."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import lagbook
from lagbook.report.axis import Axis
from lagbook.report.regression import ticks
from tests.book import market
from tests.browser import opened

PAGES = {
    "peers": '"ret[AAPL] ~ ret[MSFT] + ret[IBM]" --errors hac --subsets',
    "sweep": '"adj_close ~ lags(adj_close, 50)" --ticker GOOG --method lasso --penalty 0.1,1,100 '
    "--from 2004-12-01 --to 2005-10-13 --test-from 2006-01-01 --test-to 2006-12-01",
    "curves": '"volume ~ poly(close, 3)" --ticker FB --method ridge --penalty 0.01,1,10',
    "arima": "ret --kind arima --order 1,1,1 --ticker FB --test-from 2013-02-20",
    "several": '"ret ~ lags(ret, 9)" --ticker IBM --ticker FB --test-from 2013-01-01',
}
OVERLAPS = """() => [...document.querySelectorAll("figure > svg")].flatMap(svg => {
  const texts = [...svg.querySelectorAll("text")].map(t => [t.textContent, t.getBBox()]);
  return texts.flatMap(([text, a], i) => texts.slice(0, i).filter(([, b]) =>
    a.x < b.x + b.width && b.x < a.x + a.width && Math.abs(a.y - b.y) < 9
  ).map(([other]) => [text, other]));
})"""


@pytest.fixture(scope="module")
def pages(demo, tmp_path_factory):
    paths = {name: tmp_path_factory.mktemp("page") / "fit.html" for name in PAGES}
    for name, arguments in PAGES.items():
        done = demo.cli("regress", *shlex.split(arguments), "--html", str(paths[name]))
        assert done.returncode == 0, done.stderr
    return paths


def figure(page, title):
    return page.locator("figure", has=page.locator("figcaption", has_text=title))


def texts(chart, selector):
    return [text.replace("−", "-") for text in chart.locator(selector).all_text_contents()]


def values_drawn(chart):
    """The first series' values, read off the chart by its own axis."""
    marks = chart.locator("text.y")
    heights = [float(mark.get_attribute("y")) - 3.5 for mark in marks.all()]
    scale = np.polyfit(heights, np.array(texts(chart, "text.y"), float), 1)
    outline = chart.locator("> svg > path:not(.grid)").first.get_attribute("d")
    return np.polyval(scale, np.array(re.findall(r",(-?[\d.]+)", outline), float))


def test_every_row_is_drawn_and_the_plane_has_axes(browser, pages):
    with opened(browser, pages["peers"]) as page:
        for title in ("fitted and actual", "actual against fitted"):
            values = values_drawn(figure(page, title))
            assert len(values) == 3269
            assert values.min() == pytest.approx(-0.731, abs=0.003)
        assert texts(figure(page, "Residuals"), "text.x") == ["2000", "2005", "2010"]
        plane = figure(page, "plane")
        assert texts(plane, ".name") == ["↑ ret[AAPL]", "ret[MSFT] →", "ret[IBM] ↗"]
        assert all("0" in texts(plane, f"text.{axis}") for axis in "xyz")
        assert texts(figure(page, "each subset"), "text.x") == ["1", "2"]


def test_a_page_of_very_many_rows_keeps_the_extremes_and_stays_small(browser, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200_000, 2)), columns=["y", "x"])
    frame.loc[[77_777, 123_457], "y"] = [-30, 20]
    (tmp_path / "fit.html").write_text(lagbook.regress("y ~ x", frame).to_html(), encoding="utf-8")
    assert (tmp_path / "fit.html").stat().st_size < 300_000
    with opened(browser, tmp_path / "fit.html") as page:
        for title in ("fitted and actual", "fitted line", "Residuals"):
            values = values_drawn(figure(page, title))
            assert [values.min(), values.max()] == pytest.approx([-30, 20], abs=0.1)


def test_a_sweep_leads_with_its_result_and_names_its_paths(browser, pages):
    with opened(browser, pages["sweep"]) as page:
        blocks = page.locator(".block")
        assert blocks.first.locator("h2").inner_text() == "Penalties"
        assert texts(blocks.first, "td:nth-child(3)") == ["0.992117", "0.990612", "0.000000"]
        assert "Hold-out, 2006-01-03 to 2006-12-01" in blocks.nth(1).inner_text()
        assert blocks.nth(2).locator("tbody tr").count() == 3
        path = figure(page, "penalty path")
        assert {"lag(adj_close)", "lag(adj_close, 8)", "42 others"} < {*texts(path, "li")}
        colours = path.locator("li path:not(.faint, .axes)").evaluate_all(
            "paths => paths.map(path => getComputedStyle(path).stroke)"
        )
        assert len(set(colours)) == 8
        assert len(values_drawn(figure(page, "forecast and actual"))) == 232
    with opened(browser, pages["curves"]) as page:
        assert texts(figure(page, "curve for each λ"), "li") == ["λ = 0.01", "λ = 1", "λ = 10"]


def test_arima_and_several_tickers_get_the_hold_out_page(browser, pages):
    with opened(browser, pages["arima"]) as page:
        assert "Hold-out, 2013-02-20 to 2013-03-01" in page.inner_text("main")
        assert "lag(error, 1)" in page.inner_text("#equation")
        assert len(values_drawn(figure(page, "forecast and actual"))) == 8
    with opened(browser, pages["several"]) as page:
        assert texts(page, "article > h2") == ["IBM", "FB"]
        assert figure(page, "forecast and actual").count() == 2


@pytest.mark.parametrize("name", PAGES)
def test_a_phone_shows_whole_terms_and_labels(browser, pages, name):
    with opened(browser, pages[name], viewport={"width": 360, "height": 700}) as page:
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        lines = page.locator("h1 span, .fitted span").evaluate_all(
            "spans => spans.map(span => span.getClientRects().length)"
        )
        assert set(lines) == {1}
        assert page.evaluate(OVERLAPS) == []
        assert not re.search(r"\bnan\b|\binf\b", page.inner_html("main"))


def test_a_dark_page_prints_in_the_light_colours(browser, pages):
    strokes = "[...document.querySelectorAll('path')].map(path => getComputedStyle(path).stroke)"
    with opened(browser, pages["sweep"], viewport={"width": 1000, "height": 700}) as page:
        light = page.evaluate(strokes)
        page.emulate_media(color_scheme="dark")
        assert not set(page.evaluate(strokes)) & set(light)
        page.emulate_media(media="print")
        assert page.evaluate(strokes) == light
        assert page.evaluate("document.documentElement.scrollWidth") <= 1000


def test_names_stay_text(browser, tmp_path):
    name = "<img src=x>"
    bars = market([name, "B"], 60).rename(columns={"open": "<b>"})
    result = lagbook.regress("close ~ `<b>`", bars, every_ticker=True, method="lasso")
    (tmp_path / "fit.html").write_text(result.to_html(), encoding="utf-8")
    with opened(browser, tmp_path / "fit.html") as page:
        assert texts(page, "article > h2") == [name, "B"]
        assert page.locator("img, b").count() == 0


@pytest.mark.parametrize(
    ("first", "last", "labels"),
    [
        ("1962-03-05", "2024-06-28", ["1960", "1980", "2000", "2020"]),
        ("2012-02-07", "2013-03-01", ["Apr 2012", "Jul 2012", "Oct 2012", "Jan 2013"]),
        ("2024-06-04", "2024-06-28", ["03 Jun", "10 Jun", "17 Jun", "24 Jun"]),
        ("2024-06-26", "2024-06-28", ["26 Jun", "27 Jun", "28 Jun"]),
    ],
)
def test_date_ticks_fall_on_round_days(first, last, labels):
    axis = Axis.over(np.array([first, last], "datetime64[D]").astype(float), 0, 400)
    assert [label for label, _ in ticks.dates(axis)] == labels


@pytest.mark.parametrize(
    "ends", [(1e100, 3e100), (-2e-150, 0), (0.3, 0.1 + 0.2), (0, 0), (5e6, 5e6 + 1)]
)
def test_number_ticks_differ_at_any_scale(ends):
    labels = [label for label, _ in ticks.numbers(Axis.over(ends, 0, 400))]
    assert len(set(labels)) == len(labels) >= 2
