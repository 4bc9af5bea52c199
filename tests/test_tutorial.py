"""The tutorial, followed from top to bottom in a copy of the demo workspace."""

import re
import shutil

from tests.book import Book
from tests.shared import ROOT
from tests.test_docs import commands


def test_the_tutorial(demo, tmp_path):
    book, printed = Book(shutil.copytree(demo.root, tmp_path / "demo")), []
    page = (ROOT / "docs" / "tutorial.md").read_text()
    for language, name, text in re.findall(r'```(\w+)(?: title="(.*?)")?\n(.*?)```', page, re.S):
        if name:
            with (book.root / name).open("a") as file:
                file.write(f"\n{text}")
        for arguments in commands(text) if language == "console" else ():
            done = book.cli(*arguments)
            assert done.returncode == 0, (arguments, done.stderr)
            printed.append(done.stdout)
    assert "Nothing needs attention." in printed[0]
    assert not any("0 rows" in text for text in printed)
    assert book.value("select count(*) from forecasts where run_id = 2 and model <> 'bounce'") == 0
    assert book.value("select count(*) from scoreboard where model = 'bounce'") == 6 * 2
