"""Renews reports/sample.html and docs/report.png from the demo: `make docs`."""

import shutil
import tempfile
from pathlib import Path

from tests.book import Book
from tests.browser import chromium, opened
from tests.shared import ROOT

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        demo = Book(Path(folder) / "demo")
        demo.process("demo", check=True)
        latest = demo.root / "reports" / "latest.html"
        shutil.copyfile(latest, ROOT / "reports" / "sample.html")
        with opened(browser, latest, viewport={"width": 1240, "height": 860}) as page:
            page.screenshot(path=ROOT / "docs" / "report.png")
