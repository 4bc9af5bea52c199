"""Rule 9: nothing wrong reads as fine. And what Prefect is told of each step."""

import pytest
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter, LogFilter
from prefect.client.schemas.sorting import FlowRunSort

import lagbook
from lagbook.hosting.server import send_what_is_queued
from lagbook.models.ar import Ar
from lagbook.store import unfinished
from lagbook.store.workspace import Workspace
from tests.book import QUICK, Book, market, walk
from tests.night import night

ALL_CLEAR = "Nothing needs attention."


def status(book):
    return book.cli("status").stdout


def test_status_is_clear_only_when_all_is_well(tmp_path):
    bars, book = market("AB", 130), Book(tmp_path)
    night(book.from_frame(bars[bars.date < "2024-05-25"]))
    assert ALL_CLEAR in status(book)

    def shows(words):
        assert words in status(book)
        assert ALL_CLEAR not in status(book)

    settings = (tmp_path / "lagbook.toml").read_text()
    book.settings(settings + "\n[models")
    shows("Bad settings: lagbook.toml is not valid TOML")
    book.settings(settings + "\n# only a comment")
    assert ALL_CLEAR in status(book)

    unfinished.begin(Workspace(tmp_path), unfinished.NIGHT)  # as a killed night leaves it
    shows("was stopped part-way")
    night(book, tickers=["A"])
    shows("was stopped part-way")
    night(book)
    assert ALL_CLEAR in status(book)

    book.load(bars)
    shows("A, B results behind")
    assert set(book.query("from concerns").code) == {"results_behind"}

    outcome = night(book.from_frame(bars, 'backtest = 2\n[models.m]\nkind = "ar"\norder = 125'))
    shows("Model not fitted: m, no ticker has a fit: too few complete rows")
    assert outcome.exit_code == 3


def test_a_model_that_raises_for_one_ticker_costs_that_fit_alone_until_it_stops(
    tmp_path, monkeypatch
):
    fit, book = Ar.fit, Book(tmp_path).from_frame(market("ABC", 80))

    def fussy(self, panel, origins, horizons):
        if "B" in panel.tickers:
            raise ZeroDivisionError("not B")
        return fit(self, panel, origins, horizons)

    with monkeypatch.context() as patch:
        patch.setattr(Ar, "fit", fussy)
        for _ in range(2):
            (concern,) = night(book).concerns
            assert (concern.code, concern.ticker, concern.model) == ("fit_failed", "B", "ar")
            assert "ZeroDivisionError: not B" in concern.detail
    assert set(book.query("from forecasts where model = 'ar'").ticker) == {"A", "C"}
    outcome = night(book)
    assert (outcome.forecasts, outcome.concerns) == (20 * 2, ())
    assert set(book.query("from fit_history").status) == {"ok"}


def test_a_report_that_fails_fails_the_run_and_keeps_the_results(book, monkeypatch):
    book.from_frame(market("A", 80))
    (book.root / "reports").write_text("not a folder")
    with pytest.raises(lagbook.LagbookError):
        book.run()
    assert list(book.query("from runs").status) == ["failed"]
    assert list(book.query("from concerns").code) == ["no_report"]
    assert book.value("select count(*) from outlook") == 4
    assert "the last night failed" in status(book)

    (book.root / "reports").unlink()
    book.run()
    assert (
        book.query("from runs order by run_id desc limit 1")
        .filter(like="seconds")
        .notna()
        .all(axis=None)
    )
    assert ALL_CLEAR in status(book)


def test_each_step_logs_its_counts_and_each_concern_and_a_passing_fault_is_retried(
    book, monkeypatch
):
    from lagbook.steps import score

    real, calls = score.score, []

    def once_flaky(run):
        calls.append(run.id)
        if len(calls) == 1:
            raise ConnectionResetError
        return real(run)

    monkeypatch.setattr(score, "score", once_flaky)
    book.from_frame(walk("A", 80), f'tickers = ["A", "GONE"]\n{QUICK}').run()
    assert len(calls) == 2
    send_what_is_queued()
    with get_client(sync_client=True) as client:
        (run,) = client.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate(
                {"state": {"name": {"any_": ["Partial"]}}}
            ),
            sort=FlowRunSort.START_TIME_DESC,
            limit=1,
        )
        logs = client.read_logs(LogFilter.model_validate({"flow_run_id": {"any_": [run.id]}}))
    lines = "\n".join(log.message for log in logs if log.task_run_id)
    for words in ("80 new bars", "40 fits to make", "80 forecasts written", "not_fetched: GONE"):
        assert words in lines
