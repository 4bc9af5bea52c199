"""Nights from a source on loopback, through to the page and the message."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import lagbook
from lagbook.concerns import Concern
from lagbook.report.attention import ALL_CLEAR, digest
from tests.book import PRICES, market
from tests.following_yahoo import as_yahoo_shows, follow, traded


@pytest.fixture
def inbox():
    """The messages that a webhook gets, and the setting that names it."""
    received = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield received, f'notify = "json://127.0.0.1:{server.server_port}/"\n'
        server.shutdown()


def top(book):
    """The report down to its tables."""
    page = (book.root / "reports" / "latest.html").read_text(encoding="utf-8")
    return page.partition("<body>")[2].partition("<nav>")[0]


def test_each_night_sends_one_message_that_says_what_the_page_does(book, yahoo, set_clock, inbox):
    received, notify = inbox
    bars = {"AAPL": traded("AAPL"), "KO": traded("KO", dividends=[148]), "IBM": traded("IBM")}
    bars["AAPL"].loc[148:, PRICES] *= 0.85
    bars["AAPL"].loc[148, "volume"] *= 5
    follow(book, *bars, more=f"digest = true\n{notify}")

    def night(row, *without):
        day = bars["KO"].date[row]
        yahoo.bars = {t: as_yahoo_shows(own, day) for t, own in bars.items() if t not in without}
        set_clock(f"{day:%Y-%m-%d} 18:30")
        book.run()
        (message,) = received
        received.clear()
        assert f"{day:%Y-%m-%d}" in message["title"]
        return message["type"], message["message"]

    assert night(147)[1].startswith(ALL_CLEAR)

    kind, message = night(148)
    assert kind == "info"
    assert message.partition("\n- ")[2].startswith("AAPL: -1")
    for words in (ALL_CLEAR, "below its band", "1 dividend. No return changed.", "dividend of 0.4"):
        assert words in message
        assert words in top(book)

    kind, message = night(149, "IBM")
    assert (kind, message[:16]) == ("warning", "IBM not fetched:")
    for text in (message, top(book)):
        assert "IBM not fetched" in text
        assert " of 2 closed outside" in text
        assert "dividend" not in text
        assert ALL_CLEAR not in text


def test_twenty_held_tickers_leave_room_for_the_news_in_a_short_message():
    held = [
        Concern("held", f"the price moves {50 + i}% on the newest bar", f"Accept T{i}.", f"T{i}")
        for i in range(20)
    ]
    message = digest(held, "The news.")
    assert all(f"T{i}" in message for i in range(20))
    assert len(message) < 400


def test_a_failed_night_is_at_the_top_until_one_succeeds(book, monkeypatch):
    bars = market("A", 80)
    settings = (book.from_frame(bars).root / "lagbook.toml").read_text()

    (book.root / ".lagbook").mkdir()  # a workspace in use, which has no page yet

    def fails_with(cause):
        with pytest.raises(lagbook.LagbookError):
            book.run()
        assert top(book).count("The last night failed") == 1
        assert cause in top(book)
        assert ALL_CLEAR not in top(book)

    book.settings("[models")
    fails_with("not valid TOML")
    book.settings(settings).run()
    assert ALL_CLEAR in top(book)
    assert "failed" not in top(book)

    book.settings(f"windoww = 5\n{settings}")
    fails_with("windoww")
    assert book.settings(settings).cli("report").returncode == 0
    assert "windoww" in top(book)
    assert ALL_CLEAR not in top(book)

    def breaks(run):
        assert "has not finished" in top(book)  # which is what a killed night would leave
        raise lagbook.LagbookError("The <disk> is full.")

    monkeypatch.setattr("lagbook.steps.score.score", breaks)
    fails_with("The &lt;disk&gt; is full")
    assert "has not finished" not in top(book)
    assert "closed outside" in top(book)
