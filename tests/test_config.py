import re

import pytest

from lagbook import InputError
from lagbook.config import load
from lagbook.config.defaults import DEFAULT_MODELS
from lagbook.variables import BUILT_IN
from tests.book import Book


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "lagbook.toml").write_text(text, encoding=encoding)
    return load(tmp_path / "lagbook.toml")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('tikers = ["A"]', "tikers is not a setting. Did you mean tickers?"),
        ("window = 5", "window cannot be 5"),
        ("window = true", "window cannot be True"),
        ("horizons = []", "horizons"),
        ('source = "yahooo"', "'yahoo'"),
        ("start = 2015", "start = 2015-01-01"),
        ('start = "01/02/2015"', "start"),
        ('tickers = ["AAPL, MSFT"]', "not a Yahoo symbol"),
        ('tickers = ["../x"]', "not a Yahoo symbol"),
        ("tickers = [AAPL]", "not valid TOML"),
        ('files = ["a.csv"]', 'Add source = "files"'),
        ('calendar = "XLDN"', "Did you mean XLON?"),
        ('dask = "host"', "tcp://host:8786"),
        ('[schedule]\ncron = "0 30 18 * * 1-5"', "schedule.cron"),
        ('[schedule]\ntimezone = "America/New York"', "Did you mean America/New_York?"),
        ("[schedule]\nwindow = 100", "Move it above"),
        ("[models.m]\norder = 1", "models.m.kind is missing"),
        (
            '[models.m]\nkind = "arima"\nordr = 1',
            "models.m.ordr is not a setting. Did you mean order?",
        ),
        ('[models.m]\nkind = "arima"\norder = [1, 1]', "models.m.order"),
        ('[models.m]\nkind = "ridge"\npenalty = -1', "models.m.penalty cannot be -1"),
        (
            '[models.m]\nkind = "ols"\nformula = "ret ~ lag(rte)"',
            "models.m.formula: Unknown variable rte",
        ),
        ('[models.m]\nkind = "ols"\nformula = "ret ~ lag(ret[msft])"', "Did you mean MSFT?"),
        ('[models.naive]\nkind = "drift"', "yardstick"),
    ],
)
def test_a_bad_setting_is_named_with_its_remedy(tmp_path, text, words):
    with pytest.raises(InputError, match=re.escape(words)):
        read(tmp_path, text)


def test_a_bad_setting_stops_the_command_before_any_work(tmp_path):
    done = Book(tmp_path).settings("windw = 100").process("run")
    assert (done.returncode, done.stderr) == (
        2,
        "lagbook: lagbook.toml: windw is not a setting. Did you mean window?\n",
    )
    assert [path.name for path in tmp_path.iterdir()] == ["lagbook.toml"]


def test_settings_as_people_type_them(tmp_path):
    config = read(
        tmp_path,
        'tickers = [" aapl", "AAPL", "brk-b"]\r\nhorizons = 5\r\nstart = "2015-01-01"',
        "utf-8-sig",
    )
    assert (config.settings.tickers, config.settings.horizons) == (("AAPL", "BRK-B"), (5,))


def test_a_spec_follows_the_meaning_of_the_settings(tmp_path):
    def spec(text):
        return read(tmp_path, text).specs[-1].bound(BUILT_IN).identity

    model = '[models.m]\nkind = "ols"\nformula = "ret ~ lag(ret)"\n'
    assert spec(model) == spec(
        f'horizons = [2]\n{model.replace("lag(ret)", "lag(ret,1)")}window = 1000\ntickers = ["A"]'
    )
    assert spec(model) == spec(f'benchmark = "SPY"\n{model}errors = "hac"')
    market = model.replace("lag(ret)", "lag(market)")
    changes = [model, f"window = 999\n{model}", market, f'benchmark = "SPY"\n{market}']
    assert len(set(map(spec, changes))) == 4


def test_no_release_may_change_a_spec_and_so_restart_a_live_record(tmp_path):
    specs = {spec.name: spec.bound(BUILT_IN).identity for spec in read(tmp_path, "").specs}
    assert (
        specs.items()
        >= {
            "naive": "62f7858cecdf",
            "drift": "a196fa61dbe1",
            "ar": "30e99315b375",
            "ridge_ar": "7a86f3fe04d1",
            "ols": "1030f33bf9cd",
            "arima": "97714519eb2e",
            "beta": "d0ae4f8ca35f",
            "volatility": "37d0efd3123b",
            "volume": "edfb40eeaf96",
        }.items()
    )


@pytest.mark.parametrize("arguments", [["AAPL,brk-b", "^GSPC"], ["--files", 'my "prices"\\*.csv']])
def test_init_writes_settings_whose_examples_all_hold(tmp_path, arguments):
    book = Book(tmp_path)
    assert book.cli("init", *arguments).returncode == 0
    text = (tmp_path / "lagbook.toml").read_text()
    settings = read(tmp_path, text).settings
    assert settings.tickers == ("AAPL", "BRK-B", "^GSPC") or settings.files == (arguments[1],)
    assert book.cli("init").returncode == 2
    uncommented = read(tmp_path, re.sub(r"(?m)^# (\w+ = |\[)", r"\1", text))
    assert [spec.name for spec in uncommented.specs] == [
        "naive",
        *DEFAULT_MODELS,
        "my_arima",
        "peers",
    ]
