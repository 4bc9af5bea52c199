"""Writing the morning report, and reading its tables in a browser."""

import io

import pandas as pd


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
