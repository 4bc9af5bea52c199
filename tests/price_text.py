"""Made-up bars as the text of a price file, and what the reader made of it."""

import random
from datetime import date, timedelta

DAYS = [date(2024, 3, 4) + timedelta(days=n) for n in range(40) if n % 7 < 5]


def _bars():
    chance, close = random.Random(1), 60.0
    for day in DAYS:
        open_, close = close + chance.gauss(0, 0.2), close + chance.gauss(0, 0.6)
        prices = open_, max(open_, close) + 0.3, min(open_, close) - 0.3, close
        yield day, *(round(p, 2) for p in prices), chance.randrange(500_000, 2_000_000)


BARS = list(_bars())
WHOLE_BARS = "date, open, high, low, close, volume"


def text(header, row="{d},{o},{h},{l},{c},{v}"):
    rows = [
        row.format(**dict(zip("dohlcv", bar, strict=True)), money=round(bar[4] * bar[5]))
        for bar in BARS
    ]
    return "\n".join([header] * bool(header) + rows) + "\n"


def bars(con, columns=WHOLE_BARS):
    return con.execute(f"SELECT {columns} FROM bars ORDER BY ticker, date").fetchall()
