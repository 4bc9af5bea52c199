"""What an untidy price file costs to read, over a plain one: python -m benchmarks.files [BARS]"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from lagbook.sources.files import read

DAYS = 2500
REPEATS = 3
FOOTER = "\nTotal,,,,,,123\nSource: made up. Past prices promise nothing.\n"

# name → SQL for the date, for a price (from {}) and for the volume; the separator; the footer
PLAIN = ("day", "{}", "volume", ",", "")
KINDS = {
    "plain": PLAIN,
    "footer": (*PLAIN[:4], FOOTER),
    "currency signs": ("day", "'$' || {}", "volume", ",", ""),
    "signs, grouped volume, footer": ("day", "'$' || {}", "format('{:,}', volume)", ",", FOOTER),
    "German, with euro signs": (
        "strftime(day, '%d.%m.%Y')",
        "replace({}::VARCHAR, '.', ',') || ' €'",
        "replace(format('{:,}', volume), ',', '.')",
        ";",
        "",
    ),
    "Unix time": ("epoch(day)::BIGINT + 52200", "{}", "volume", ",", ""),
}


def write(con: duckdb.DuckDBPyConnection, path: Path, bars: int, kind: str) -> None:
    day, price, volume, separator, footer = KINDS[kind]
    prices = ", ".join(f"{price.format('price')} AS {n}" for n in ("open", "high", "low", "close"))
    con.execute(f"""
        COPY (
            SELECT 'T' || i // {DAYS} AS ticker, {day} AS date, {prices}, {volume} AS volume
            FROM (
                SELECT i, DATE '2010-01-13' + (i % {DAYS})::INTEGER AS day,
                    (20 + hash(i) % 50000 / 100)::DECIMAL(9, 2) AS price,
                    (hash(i) % 9000000)::BIGINT AS volume
                FROM range({bars}) AS numbers(i))
        ) TO '{path}' (DELIMITER '{separator}')
    """)
    with path.open("a") as file:
        file.write(footer)


def main(bars: int) -> None:
    print("| file | seconds | CPU seconds | over plain |\n|---|---|---|---|")
    with TemporaryDirectory() as folder, duckdb.connect() as con:
        path, plain = Path(folder) / "prices.csv", 0.0
        for kind in KINDS:
            write(con, path, bars, kind)
            times = []
            for _ in range(REPEATS):
                start, cpu = time.perf_counter(), time.process_time()
                assert read(con, path, "bars").rows == bars
                times.append((time.perf_counter() - start, time.process_time() - cpu))
            seconds, cpu = min(times)
            plain = plain or seconds
            print(f"| {kind} | {seconds:.2f} | {cpu:.2f} | {seconds / plain:.1f}× |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_250_000)
