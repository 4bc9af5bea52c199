"""Alpaca's bars API, as its documentation describes it. tests/fake_yahoo.py serves it."""

import json
import time

import pandas as pd

from lagbook import clock

KEYS = {"APCA_API_KEY_ID": "PKTESTKEYID7341", "APCA_API_SECRET_KEY": "test-secret-90210"}


class FakeAlpaca:
    def __init__(self):
        self.bars = {}
        """Symbol: a frame of split-adjusted bars, with adjusted closes."""
        self.invalid = set()
        self.page = 10_000
        self.faults = []
        """What the next requests get: a status, a body, or None for a true reply."""
        self.asked = []
        self.limited_until = 0

    def reply(self, query, headers):
        query = {name: values[0] for name, values in query.items()}
        self.asked.append(query)
        sent = {name: headers[name.replace("_", "-")] for name in KEYS}
        too_recent = pd.Timestamp(query["end"]) > clock.now() - pd.Timedelta(minutes=15)
        if sent != KEYS or too_recent:
            return 403, json.dumps({"message": f"forbidden: {sent}"}), {}
        if time.time() < self.limited_until:
            return 429, "{}", {"X-RateLimit-Reset": str(self.limited_until)}
        if fault := self.faults and self.faults.pop(0):
            return (fault, "{}", {}) if isinstance(fault, int) else (200, fault, {})
        symbols = sorted(query["symbols"].split(","))
        if bad := [symbol for symbol in symbols if "-" in symbol or symbol in self.invalid]:
            return 400, json.dumps({"message": f"invalid symbol: {bad[0]}"}), {}
        rows = [(symbol, row) for symbol in symbols for row in self._rows(symbol, query)]
        first = int(query.get("page_token", 0))
        end, page = first + min(self.page, int(query["limit"])), {}
        for symbol, row in rows[first:end]:
            page.setdefault(symbol, []).append(row)
        token = str(end) if end < len(rows) else None
        return 200, json.dumps({"bars": page, "next_page_token": token}), {}

    def _rows(self, symbol, query):
        if symbol not in self.bars:
            return
        bars = self.bars[symbol]
        for bar in bars[bars.date >= query["start"]].itertuples():
            factor = {"split": 1, "all": bar.adj_close / bar.close}[query["adjustment"]]
            midnight = bar.date.tz_localize("America/New_York").tz_convert("UTC")
            prices = (factor * price for price in (bar.open, bar.high, bar.low, bar.close))
            yield dict(zip("ohlc", prices, strict=True)) | {
                "t": f"{midnight:%Y-%m-%dT%H:%M:%SZ}",
                "v": bar.volume,
            }
