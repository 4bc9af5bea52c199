"""Real data that cannot be committed. Tests that need it skip without it, except in CI."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("LAGBOOK_TEST_DATA", ROOT.parent / "shared" / "data"))
SAMPLE = ROOT / "src" / "lagbook" / "sources" / "sample" / "stocks.csv.gz"


def missing(reason):
    if os.environ.get("LAGBOOK_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def data(relative):
    path = DATA / relative
    if not path.exists():
        missing(f"needs {relative} in the folder that LAGBOOK_TEST_DATA names")
    return path
