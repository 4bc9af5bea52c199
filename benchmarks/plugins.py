"""A first run of pooled gradient boosting, refitted monthly: `python -m benchmarks.plugins [STOCKS]`.

It prints the wall time of the whole command, and how the processor's time divides between the
estimator's own code and everything else, which includes the import, the checks and Prefect.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.bands_data import STOCKS

SETTINGS = """\
source = "files"
files = ["prices.parquet"]

[models.boost]
kind = "timed:Boost"
formula = "ret ~ lags(ret, 5) + lag(market) + lag(hl_range) + lag(rel_volume)"
params = { max_depth = 3 }
pooled = true
refit = "monthly"
"""
TIMED = """\
import time
from sklearn.ensemble import HistGradientBoostingRegressor

def timed(method):
    def call(self, *arguments):
        start = time.process_time()
        answer = method(self, *arguments)
        with open("seconds.txt", "a") as file:
            print(time.process_time() - start, file=file)
        return answer
    return call

class Boost(HistGradientBoostingRegressor):
    fit = timed(HistGradientBoostingRegressor.fit)
    predict = timed(HistGradientBoostingRegressor.predict)
"""


def main(stocks: int = 500) -> None:
    prices = pd.read_parquet(STOCKS)
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "models").mkdir()
        (root / "models" / "timed.py").write_text(TIMED)
        (root / "lagbook.toml").write_text(SETTINGS)
        kept = prices[prices.ticker.isin(prices.ticker.unique()[:stocks])]
        kept.to_parquet(root / "prices.parquet", index=False)
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "lagbook", "-C", name, "run"], check=False)
        wall = time.perf_counter() - start
        estimator = sum(map(float, (root / "seconds.txt").read_text().split()))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    rest = usage.ru_utime + usage.ru_stime - estimator
    print(
        "| stocks | wall | the estimator's CPU | all other CPU | other share |\n|---|---|---|---|---|"
    )
    print(
        f"| {stocks} | {wall:.0f} s | {estimator:.0f} s | {rest:.0f} s | {rest / (rest + estimator):.0%} |"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
