"""No secret is printed or stored, wherever it was typed, and messages still go out."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lagbook.config import load
from lagbook.config.secrets import expand, redact
from lagbook.errors import InputError
from lagbook.steps.notify import notify
from lagbook.store.workspace import Workspace
from tests.book import Book

URL = "json://me:s3cret@127.0.0.1/s3cret"


@pytest.fixture
def book(tmp_path):
    return Book(tmp_path / "book")


@pytest.fixture
def hook():
    """A loopback service. `received` has the messages."""

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.received, server.url = [], f"json://127.0.0.1:{server.server_port}/s3cret"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f'[models]\nnotify = ["{URL}"]', "Move it above"),
        (f'[models.a]\nkind = "ar"\nnotify = "{URL}"', "Move it above"),
        ('[models]\nnotify = "json:/s3cret"', "Move it above"),
        ('[models]\napi_key = "s3cret"', "api_key"),
        (f'[models.a]\nkind = "ols"\nformula = "{URL}"', "models.a.formula"),
        (f'tickers = ["{URL}"]', "tickers"),
        (f'notfy = "{URL}"', "`notify`"),
        (f'"{URL}" = 1', "holds a URL"),
        (f'["{URL}"]\n["{URL}"]', "not valid TOML"),
        (f"notify = {URL}", "not valid TOML"),
        (f'notify = {{ url = "{URL}" }}', "notify"),
        ('dask = "tcp://me:s3cret@127.0.0.1:8786"', "dask"),
    ],
)
def test_a_misplaced_secret_is_not_repeated(book, text, words):
    with pytest.raises(InputError, match=words) as raised:
        load(book.settings(text).root / "lagbook.toml")
    assert "s3cret" not in str(raised.value).lower()


def test_settings_that_may_hold_a_secret_are_private(book):
    path = book.root / "lagbook.toml"
    book.cli("init", "A")
    assert path.stat().st_mode & 0o777 == 0o600
    for text, mode in (("window = 500", 0o644), (f'# notify = "{URL}"', 0o600)):
        book.settings(text)
        path.chmod(0o644)
        load(path)
        assert path.stat().st_mode & 0o777 == mode


def test_redact_keeps_no_more_than_a_host(monkeypatch):
    monkeypatch.setenv("KEY", "from-the-env")
    assert expand("https://a.invalid/?k=${KEY}") == "https://a.invalid/?k=from-the-env"
    for text, shown in {
        "for url 'https://me:pw@a.invalid/x?key=1'.": "for url 'https://a.invalid/…'.",
        "https://me:p/w@a.invalid": "https://…",
        "(tgram://token/chat), bad key from-the-env": "(tgram://…), bad key …",
        '{"dask": "tcp://host:8786"}': '{"dask": "tcp://host:8786"}',
    }.items():
        assert redact(text) == shown
    with pytest.raises(InputError, match="NOT_SET_ANYWHERE"):
        expand("${NOT_SET_ANYWHERE}")


@pytest.mark.parametrize(
    "text",
    [
        'window = = 3\nnotify = [\n  "URL", # mine\n]\n[models',
        'notify = ["URL]\n# notify = "URL"\nwindow = 500',
        "notify = [“URL”]",
        '[models]\nnotify = "URL"',
        'notify = ["${NOT_SET_ANYWHERE}", "${HOOK}"]',
    ],
)
def test_a_message_is_sent_whenever_the_url_can_be_known(book, hook, monkeypatch, text):
    monkeypatch.setenv("HOOK", hook.url)
    notify(Workspace(book.settings(text.replace("URL", hook.url)).root), "failed", f"See {URL}")
    assert [message["message"] for message in hook.received] == ["See json://…"]


def test_a_long_message_is_cut_to_the_services_limit(book, hook):
    from apprise import Apprise

    notify(Workspace(book.settings(f'notify = "{hook.url}"').root), "failed", "word " * 20_000)
    (sent,) = (message["message"] for message in hook.received)
    assert 0 <= Apprise(hook.url)[0].body_maxlen - len(sent) < 100
    assert sent.endswith("and the report.")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[schedule]\ncron = "0 0 18 * * *"', "five fields"),
        ('[schedule]\ncron = "61 18 * * 1-5"', "schedule.cron"),
        ('[schedule]\ncron = "0 0 30 2 *"', "never comes due"),
        ("windw = 3", "Did you mean window"),
    ],
)
def test_serve_refuses_bad_settings_and_says_so(book, hook, text, words):
    done = book.settings(f'notify = "{hook.url}"\n{text}').cli("serve")
    assert (done.returncode, len(done.stderr.splitlines()), words in done.stderr) == (2, 1, True)
    assert [words in message["message"] for message in hook.received] == [True]
