"""The data checks and the merging of downloads, through `lagbook import`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from tests.book import PRICES, Book, log_returns, walk
from tests.night import night
from tests.shared import ROOT, data

CLEAN = walk("A", 120).assign(split=np.nan)


def scaled(rows, factor, columns=PRICES, bars=CLEAN):
    bars = bars.copy()
    bars.loc[rows, columns] *= factor
    return bars


def with_values(rows, bars=CLEAN, **values):
    bars = bars.copy()
    for column, value in values.items():
        bars.loc[rows, column] = value
    return bars


def frozen(first, last):
    return with_values(slice(first, last), **CLEAN.loc[first - 1, [*PRICES, "volume"]])


FAULTS = {
    "negative": (with_values(60, adj_close=-1), "bad_price", "excluded", [60, 61]),
    "zero": (with_values(60, close=0, adj_close=0), "bad_price", "excluded", [60, 61]),
    "infinite": (with_values(60, adj_close=np.inf), "bad_price", "excluded", [60, 61]),
    "high below low": (with_values(60, high=CLEAN.low[60] - 1), "bad_range", "excluded", []),
    "stale": (frozen(60, 66), "stale_feed", "excluded", list(range(60, 68))),
    "still stale": (frozen(112, 119), "stale_feed", "held", list(range(112, 120))),
    "pence": (scaled(slice(40, 70), 100), "unit_flip", "repaired", []),
    "pounds for a day": (scaled(60, 0.01), "unit_flip", "repaired", []),
    "split not applied": (
        with_values(60, scaled(slice(0, 59), 4), split=4),
        "unapplied_split",
        "repaired",
        [],
    ),
    "split applied twice": (
        with_values(60, scaled(slice(0, 59), 0.5), split=2),
        "unapplied_split",
        "repaired",
        [],
    ),
    "reverse split": (
        with_values(60, scaled(slice(0, 59), 0.1), split=0.1),
        "unapplied_split",
        "repaired",
        [],
    ),
    "split not listed": (scaled(slice(0, 59), 2), "large_move", "excluded", [60]),
    "spike": (scaled(60, 1.5), "spike", "excluded", [60, 61]),
    "jump tonight": (scaled(119, 0.55), "large_move", "held", [119]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_found_and_no_false_return_is_left(book, fault):
    bars, rule, action, lost = FAULTS[fault]
    assert book.load(bars).returncode == (3 if action == "held" else 0)
    assert book.query("select distinct rule, action from problems").to_numpy().tolist() == [
        [rule, action]
    ]
    assert_allclose(book.returns("A"), log_returns(CLEAN).mask(CLEAN.index.isin(lost)), atol=1e-12)
    assert (
        book.value("select count(*) from features where hl_range < 0 or abs(intraday) > 0.1") == 0
    )


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(list(FAULTS)),
    st.sets(st.sampled_from([30, 59, 60, 61, 62, 65, 71, 110, 116, 119]), min_size=1, max_size=3),
)
def test_checking_piece_by_piece_equals_checking_at_once(tmp_path_factory, fault, cuts):
    bars = FAULTS[fault][0]
    pieces, whole = (Book(tmp_path_factory.mktemp("book")) for _ in range(2))
    for first, end in zip([0, *sorted(cuts)], [*sorted(cuts), 120], strict=True):
        pieces.load(bars[first:end])
    whole.load(bars)
    for relation in ("features", "problems", "tickers"):
        assert_frame_equal(
            pieces.query(f"from {relation} order by all"),
            whole.query(f"from {relation} order by all"),
            rtol=1e-12,
        )


def test_a_crash_that_was_traded_stays_even_tonight(book):
    bars = with_values(119, scaled(119, 0.5), high=CLEAN.close[118] * 0.7, volume=8e6)
    assert book.load(bars).returncode == 0
    assert_allclose(book.returns("A"), log_returns(bars))


def test_a_held_ticker_waits_while_others_run_until_accepted(book):
    bars = pd.concat([FAULTS["jump tonight"][0], walk("B", 120)])
    done = book.from_frame(bars).cli("run")
    assert done.returncode == 3
    assert "lagbook accept A" in done.stderr
    assert set(book.query("from forecasts").ticker) == {"B"}
    assert book.value("select reason from fits where ticker = 'A'").startswith(
        "held: the price moves -4"
    )
    assert book.cli("accept", "B").returncode == 2
    assert book.cli("accept", "A").returncode == 0
    assert book.from_frame(scaled(slice(None), 2, bars=bars)).cli("run").returncode == 0
    assert book.returns("A").iloc[-1] < -0.5
    assert set(book.query("from fits").status) == {"ok"}


def test_a_move_that_is_not_believed_scores_nothing(book):
    night(book.from_frame(scaled(slice(0, 109), 2)))
    spans = "origin < ? and target >= ?"
    assert book.value(f"select count(*) from forecasts where {spans}", *[CLEAN.date[110]] * 2) == 12
    assert book.value(f"select count(*) from scores where {spans}", *[CLEAN.date[110]] * 2) == 0


@pytest.mark.parametrize(
    "name", ["4063-T-1d-bad-stock-split", "AET-L-1d-100x-error", "ALPHA-PA-1d-bad-stock-split"]
)
def test_vendor_errors_come_out_as_their_twins(book, name):
    ticker = ".".join(name.split("-")[:2])
    book.cli("import", str(data(f"vendor_errors/{name}.csv")), "--ticker", ticker)
    twin = pd.read_csv(data(f"vendor_errors/{name}-fixed.csv")).sort_values("Date")
    ours, theirs = book.returns(ticker), np.log(twin["Adj Close"]).diff().to_numpy()
    assert_allclose(ours.dropna(), theirs[ours.notna()], atol=1e-6)
    assert "repaired" in set(book.query("from problems").action)
    assert ours.count() >= (4 if "AET" in name else len(ours) - 3)  # AET's feed is also stale


def test_sound_data_is_untouched(book):
    path = data("vendor_errors/CALM-1d-no-bad-divs.csv")
    assert book.cli("import", str(path), "--ticker", "CALM").returncode == 0
    assert book.query("from problems").empty
    assert_allclose(book.returns("CALM"), np.log(pd.read_csv(path)["Adj Close"]).diff(), atol=1e-12)


@pytest.fixture(scope="module")
def with_actions():
    import duckdb

    return duckdb.sql(
        f"from '{data('markets/raw_with_actions_2011_2021.parquet')}' order by ticker, date"
    ).df()


@pytest.mark.parametrize(
    "form", ["as traded", "as traded, in two files", "split-adjusted", "yfinance default"]
)
def test_actions_are_applied_once(book, with_actions, form):
    bars = with_actions.drop(columns="adj_close")
    if form == "yfinance default":
        bars[PRICES[:4]] = bars[PRICES[:4]].mul(with_actions.adj_close / bars.close, axis=0)
        bars = bars.rename(columns=str.title).rename(columns={"Splits": "Stock Splits"})
    elif form == "split-adjusted":
        ratio = bars.splits.replace(0, 1)
        later = ratio[::-1].groupby(bars.ticker).cumprod()[::-1] / ratio
        bars[[*PRICES[:4], "dividends"]] = bars[[*PRICES[:4], "dividends"]].div(later, axis=0)
    for part in (
        (bars[bars.date < "2020-08-31"], bars[bars.date >= "2020-08-31"])
        if "two" in form
        else (bars,)
    ):
        book.load(part)
    ours = book.query("from features order by ticker, date").ret
    theirs = np.log(with_actions.adj_close).groupby(with_actions.ticker).diff()
    assert ours.count() > 0.99 * len(ours)
    assert (ours - theirs).abs().max() < 5e-4  # the file's dividends are rounded to cents
    assert book.query("from problems where action = 'repaired'").empty


@pytest.mark.parametrize("order", [1, -1], ids=["older first", "newer first"])
@pytest.mark.parametrize("overlap", [1, 30])
def test_downloads_on_different_bases_make_no_false_jump(book, order, overlap):
    older = scaled(slice(None), 1.03, ["adj_close"], scaled(slice(None), 4))[: 60 + overlap]
    for bars in (older, CLEAN[60:])[::order]:
        book.load(bars)
    assert_allclose(book.query("from features order by date")[PRICES], CLEAN[PRICES], rtol=1e-12)
    assert set(book.query("from restatements").kind) == {"rescale"}


def test_a_rescale_of_prices_rounded_to_cents_is_one_row(book):
    book.load(CLEAN.round(dict.fromkeys(PRICES, 2)))
    book.load(scaled(slice(None), 0.99, ["adj_close"]).round(dict.fromkeys(PRICES, 2)))
    assert list(book.query("from restatements").kind) == ["rescale"]


def test_a_dividend_listed_late_is_a_correction_of_that_return(book):
    book.load(CLEAN)
    book.load(scaled(slice(0, 99), 0.99, ["adj_close"]))
    found = book.query("from restatements where kind = 'correction'").iloc[0]
    assert (found.date, found.field) == (CLEAN.date[100], "ret")
    assert_allclose(found.new_value - found.old_value, -np.log(0.99))


def test_a_file_with_fewer_columns_loses_nothing(book):
    book.load(CLEAN)
    before = book.query("from prices order by date")
    book.load(CLEAN[["ticker", "date", "close"]])
    assert_frame_equal(book.query("from prices order by date"), before)


def test_a_bar_of_a_day_not_yet_closed_is_left_out_until_it_has(book, set_clock):
    set_clock("2024-06-28 12:00")
    assert "has not closed (1)" in book.load(CLEAN).stdout
    assert night(book.from_frame(CLEAN)).bars == 0
    set_clock("2024-06-28 18:00")
    assert night(book).bars == 1


def test_an_import_is_whole_or_nothing(book):
    made = ROOT / "tests" / "data" / "saved_files"
    good, bad = (
        str(next(made.rglob(name))) for name in ("expected.csv", "refuse_ambiguous_dates.csv")
    )
    done = book.cli("import", good, bad)
    assert done.returncode == 2
    assert "--date-format" in done.stderr
    assert list(book.root.iterdir()) == []
    book.load(CLEAN)
    assert book.cli("import", good, bad).returncode == 2
    assert book.value("select count(*) from prices") == 120
    assert (
        "5 bars, 2012-12-03 to 2012-12-07"
        in book.cli("import", bad, "--date-format", "%d/%m/%Y").stdout
    )


def test_every_real_saved_file_imports_with_sane_returns(book):
    for path in data("saved_files/real").iterdir():
        one = Book(book.root / path.stem)
        assert one.cli("import", str(path)).returncode == 0, path.name
        assert one.value("select max(abs(ret)) from features") < 0.4, path.name
        assert one.value("select count(ret) / count(*) from features") >= 0.9, path.name


AS_TRADED = CLEAN.drop(columns="adj_close").assign(
    dividend=np.where(CLEAN.index % 40 == 30, 2.0, 0)
)


@pytest.mark.parametrize(
    "pieces",
    [
        [(60, 120), (0, 60)],
        [(0, 20), (90, 120), (20, 90)],
        [(0, 120), (10, 11)],
        [(50, 120), (0, 60)],
    ],
)
def test_as_traded_files_in_any_order_give_the_same_returns(book, pieces):
    for first, end in pieces:
        book.load(AS_TRADED[first:end])
    assert_allclose(
        book.returns("A"),
        np.log(AS_TRADED.close / (AS_TRADED.close.shift() - AS_TRADED.dividend)),
        atol=1e-12,
    )


def test_whole_number_prices_on_a_new_basis_are_linked(book):
    yen = scaled(slice(None), 30)
    book.load(scaled(slice(None), 1.1, bars=yen)[:70].round(dict.fromkeys(PRICES, 0)))
    book.load(yen[60:].round(dict.fromkeys(PRICES, 0)))
    assert_allclose(book.returns("A"), log_returns(CLEAN), atol=5e-4)


def test_a_short_overlap_that_ends_in_an_unfinished_bar_is_linked(book):
    book.load(scaled(61, 1.002, ["close", "adj_close"], scaled(slice(None), 1.1))[:62])
    book.load(CLEAN[60:])
    assert_allclose(book.returns("A"), log_returns(CLEAN), atol=1e-12)


def test_volume_is_linked_across_a_split(book):
    book.load(scaled(slice(None), 0.1, ["volume"], scaled(slice(None), 10))[:70])
    book.load(CLEAN[60:])
    assert_allclose(book.query("from features order by date").volume, CLEAN.volume)


def test_closes_alone_keep_the_stored_adjustment(book):
    bars = scaled(slice(0, 49), 2, PRICES[:4], scaled(slice(None), 0.9, ["adj_close"]))
    book.load(bars[:100])
    book.load(bars[["ticker", "date", "close"]])
    assert_allclose(book.returns("A"), log_returns(CLEAN), atol=1e-12)


def test_touching_an_old_file_reverts_no_correction(book):
    scaled(60, 1.08)[:70].to_csv(book.root / "old.csv", index=False)
    CLEAN[50:].to_csv(book.root / "new.csv", index=False)
    book.settings('source = "files"\nfiles = "*.csv"').cli("fetch")
    (book.root / "old.csv").touch()
    book.cli("fetch")
    assert_allclose(book.returns("A"), log_returns(CLEAN), atol=1e-12)


def test_a_folder_that_duckdb_cannot_use_is_named(tmp_path):
    CLEAN.to_csv(tmp_path / "a.csv", index=False)
    done = Book(tmp_path / "what?").cli("import", str(tmp_path / "a.csv"))
    assert (done.returncode, "with ? in it" in done.stderr) == (2, True)
