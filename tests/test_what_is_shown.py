"""What queries, concerns and the report show is whole, is there once, and holds no secret."""

import json

from lagbook.concerns import Concern
from lagbook.config import parse
from lagbook.store import concerns
from lagbook.store.runs import start_run
from lagbook.store.workspace import Workspace
from tests.book import Book, walk


def test_json_keeps_every_column_of_the_same_name(tmp_path):
    book = Book(tmp_path)
    book.load(walk("A", 40))
    done = book.cli("sql", "select 1 as ret, 2 as ret, 3 as ret_1, 4 as ret", "--json")
    assert json.loads(done.stdout) == [{"ret": 1, "ret_2": 2, "ret_1": 3, "ret_3": 4}]


def test_runs_of_some_tickers_do_not_pile_up_a_concern_about_none(tmp_path):
    book = Book(tmp_path).settings('tickers = ["A", "B"]')
    general, of_b = Concern("fallback_failed", "no keys"), Concern("unconfirmed", "?", ticker="B")
    with start_run(Workspace(book.root), "fetch") as run:
        concerns.replace(run.con, "fetch", [general, of_b])
        for _ in range(3):
            concerns.replace(run.con, "fetch", [general], only=["A"])
        assert sorted(concerns.stored(run.con), key=str) == [general, of_b]


def test_a_secret_among_a_models_params_is_not_stored_or_shown(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "mine.py").write_text("class Mine:\n    def forecast(self): ...\n")
    params = {"api_key": "sk-123456", "inner": {"password": "hunter22"}, "max_tokens": 5, "a": "b"}
    config = parse({"models": {"mine": {"kind": "mine:Mine", "params": params}}}, tmp_path)
    spec = config.specs[-1]
    shown = {"api_key": "…", "inner": {"password": "…"}, "max_tokens": 5, "a": "b"}
    assert json.loads(spec.settings)["params"] == shown
    assert spec.model.params == params
