"""The manual's examples, run in a copy of the demo workspace.

Blocks marked sql, toml, python or sh are run. Blocks marked shell need Yahoo, a server that keeps
running or an installer, so only their lagbook commands' options are checked.
"""

import re
import shlex
import shutil
import tomllib
from unittest import mock

import pytest

from lagbook.config import Settings, parse
from lagbook.models.registry import KINDS
from tests import manual
from tests.book import Book
from tests.shared import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    found = [
        (page.stem, text)
        for page in PAGES
        for text in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)
    ]
    return pytest.mark.parametrize(
        "text", [text for _, text in found], ids=[name for name, _ in found]
    )


def commands(text):
    lines = (shlex.split(line, comments=True) for line in text.replace("\\\n", " ").splitlines())
    return [words[1:] for words in lines if words[:1] == ["lagbook"]]


@pytest.fixture
def copy(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo.root, tmp_path / "demo"))
    return Book(tmp_path / "demo")


@blocks("sql")
def test_queries(demo, text):
    assert len(demo.query(text).columns) > 1


@blocks("toml")
def test_settings(text, tmp_path):
    """They may read the manual's feature files."""
    (tmp_path / "features").mkdir()
    page = (ROOT / "docs" / "extending.md").read_text()
    for name, query in re.findall(r'```sql title="(.*?)"\n(.*?)```', page, re.S):
        (tmp_path / name).write_text(query)
    assert parse(tomllib.loads(text), tmp_path).specs


@blocks("python")
def test_python(copy, text, capsys):
    with mock.patch.dict(KINDS):
        exec(text, {"__name__": __name__})
    assert capsys.readouterr().out


@blocks("sh")
def test_commands(copy, text):
    assert commands(text)
    for arguments in commands(text):
        done = copy.cli(*arguments)
        assert done.returncode == 0, (arguments, done.stderr)


@blocks("shell")
def test_options_of_commands_that_cannot_run_here(tmp_path, text):
    for arguments in commands(text):
        assert Book(tmp_path).cli(*arguments, "--help").returncode == 0


def test_the_database_page_is_current():
    assert manual.page() == manual.PAGE.read_text(encoding="utf-8"), "run `make docs`"


def test_every_setting_is_documented():
    manual_text = "".join(page.read_text() for page in PAGES if page != manual.PAGE)
    names = {
        *Settings.model_fields,
        *(field for kind in KINDS.values() for field in kind.model_fields),
    }
    assert [name for name in names if not re.search(rf"`\[?{name}[`\].]", manual_text)] == []


def test_links_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    ]
    assert len(links) > 10
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_links_to_sections_lead_to_headings():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
        return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings}

    links = [
        (page.parent / (name or page.name), anchor)
        for page in PAGES
        for name, anchor in re.findall(r"\]\(([^)#:]*)#([^)]+)\)", page.read_text())
    ]
    assert len(links) > 10
    assert [(page.name, anchor) for page, anchor in links if anchor not in anchors(page)] == []


def test_every_concern_is_documented():
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.py"))
    codes = set(re.findall(r'Concern\(\s*"(\w+)"', source))
    assert len(codes) > 20
    page = (ROOT / "docs" / "concerns.md").read_text()
    assert [code for code in codes if f"`{code}`" not in page] == []
