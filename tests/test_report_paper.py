"""The morning report, printed."""

import re
import shutil
import subprocess

import pytest

from lagbook.report.tables import STATIC_ROWS
from tests.book import Book, market
from tests.browser import opened
from tests.night import night
from tests.report_page import reported
from tests.shared import missing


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
