"""Yahoo's chart API on loopback: a proxy that answers TLS itself, so the real client runs unchanged.

The same proxy stands in for Alpaca.
"""

import json
import ssl
import threading
import time
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
import pandas as pd
import trustme

from tests.fake_alpaca import FakeAlpaca

NOT_FOUND = {
    "chart": {
        "result": None,
        "error": {"code": "Not Found", "description": "No data found, symbol may be delisted"},
    }
}


def chart(symbol, bars, exchange="NMS", zone="America/New_York", kind="EQUITY", listed=None):
    """A reply in the shape of Yahoo's."""
    opens = pd.DatetimeIndex(bars["date"]) + pd.Timedelta("09:30:00")
    stamps = opens.tz_localize(zone).as_unit("s").asi8.tolist()

    def values(name):
        return [None if np.isnan(x) else x for x in bars[name].to_numpy(float).tolist()]

    def events(name, event):
        sizes = bars[name].fillna(0) if name in bars else [0] * len(bars)
        return {str(t): {"date": t, **event(x)} for t, x in zip(stamps, sizes, strict=True) if x}

    actions = {
        "dividends": events("dividend", lambda x: {"amount": x}),
        "splits": events(
            "split", lambda x: {"numerator": x, "denominator": 1, "splitRatio": f"{x}:1"}
        ),
    }
    period = {"timezone": "EST", "start": 1_000_000_000, "end": 1_000_023_400, "gmtoffset": 0}
    meta = {
        "currency": "USD",
        "symbol": symbol,
        "exchangeName": exchange,
        "instrumentType": kind,
        "exchangeTimezoneName": zone,
        "priceHint": 2,
        "currentTradingPeriod": dict.fromkeys(("pre", "regular", "post"), period),
        "dataGranularity": "1d",
        "validRanges": ["1d", "5d", "1mo", "max"],
    }
    if listed is not None:
        meta["firstTradeDate"] = int(pd.Timestamp(listed, tz=zone).timestamp())
    quote = {name: values(name) for name in ("open", "high", "low", "close", "volume")}
    result = {
        "meta": meta,
        "timestamp": stamps,
        "events": {name: found for name, found in actions.items() if found},
        "indicators": {"quote": [quote], "adjclose": [{"adjclose": values("adj_close")}]},
    }
    return {"chart": {"result": [result], "error": None}}


class FakeYahoo(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        authority = trustme.CA()
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        hosts = "*.yahoo.com", "*.finance.yahoo.com", "data.alpaca.markets"
        authority.issue_cert(*hosts).configure_cert(self.tls)
        authority.cert_pem.write_to_path(folder / "ca.pem")
        proxy = f"http://127.0.0.1:{self.server_port}"
        self.env = dict.fromkeys(
            ("CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"), str(folder / "ca.pem")
        )
        self.env |= {"https_proxy": proxy, "HTTPS_PROXY": proxy}
        self.reset()

    def reset(self):
        self.bars = {}
        """Symbol: a frame of bars."""
        self.about = defaultdict(dict)
        self.recorded = {}
        """Symbol: a status and a body, sent whatever dates are asked for."""
        self.faults = defaultdict(list)
        """Symbol: what its next requests get, a status or "hang"."""
        self.limit_after = None
        self.outage = None
        """A status and a body, which every request gets."""
        self.once = defaultdict(list)
        """Symbol: frames that its next requests for history get in the place of its bars."""
        self.requests = 0
        self.alpaca = FakeAlpaca()
        self.asked = []
        """Symbol and first day of each request for history."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that timed out has gone, and that is part of the tests."""

    def reply(self, symbol, query):
        since = (
            pd.Timestamp(int(query["period1"][0]), unit="s").normalize()
            if "period1" in query
            else None
        )
        self.requests += 1
        if since is not None:
            self.asked.append((symbol, since))
        if self.outage:
            return self.outage
        if self.limit_after is not None and len(self.asked) > self.limit_after:
            return 429, "Too Many Requests"
        if self.faults[symbol]:
            fault = self.faults[symbol].pop(0)
            if fault == "hang":
                time.sleep(1.5)
            return 500 if fault == "hang" else fault, "<html>Oops</html>"
        if symbol in self.recorded:
            return self.recorded[symbol]
        if symbol not in self.bars:
            return 404, json.dumps(NOT_FOUND)
        bars = self.once[symbol].pop(0) if since and self.once[symbol] else self.bars[symbol]
        bars = bars.tail(1) if since is None else bars[bars["date"] >= since]
        return 200, json.dumps(chart(symbol, bars, **self.about[symbol]))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with (
            suppress(OSError),
            self.server.tls.wrap_socket(self.connection, server_side=True) as inside,
        ):
            _Handler(inside, self.client_address, self.server)
        self.close_connection = True

    def do_GET(self):
        url = urlsplit(self.path)
        status, body, headers = 404, "{}", {}
        if url.path == "/v2/stocks/bars":
            status, body, headers = self.server.alpaca.reply(parse_qs(url.query), self.headers)
        elif url.path.endswith("getcrumb"):
            status, body = 200, "crumb"
        elif "/chart/" in url.path:
            status, body = self.server.reply(
                unquote(url.path.rpartition("/")[2]), parse_qs(url.query)
            )
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Set-Cookie", "A3=x; Domain=.yahoo.com; Path=/; Max-Age=31557600; Secure")
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())
