"""Faults that last, and inputs whose right reading takes a second look."""

import pandas as pd
from numpy.testing import assert_allclose

from tests.book import PRICES, Book, log_returns, walk


def test_a_false_bar_on_a_closed_day_is_left_out_while_the_source_gives_it(tmp_path):
    book, bars = Book(tmp_path), walk("AAA", 60)
    saturday = bars[bars.date == "2024-06-14"].assign(date=pd.Timestamp("2024-06-15"))
    saturday[PRICES] *= 1.09
    book.load(pd.concat([bars, saturday]))
    kept = book.returns("AAA").dropna()
    assert_allclose(kept, log_returns(bars)[kept.index], atol=1e-9)
    assert len(kept) == 58
    assert book.value("select rule from problems") == "spike"
