"""lagbook.toml, read into frozen settings."""

import hashlib
import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
)

from lagbook.errors import InputError, nearest
from lagbook.models.base import MIN_ROWS, Model
from lagbook.models.registry import build, validated

DEFAULT_MODELS: dict[str, dict[str, Any]] = {
    "drift": {"kind": "drift"},
    "ar": {"kind": "ar"},
    "ridge_ar": {"kind": "ar", "order": 50, "penalty": "auto"},
    "ols": {"kind": "ols"},
    "arima": {"kind": "arima"},
    "beta": {"kind": "ols", "formula": "ret ~ market"},
}
_YAHOO_SYMBOL = re.compile(r"[A-Z0-9^][A-Z0-9.^=&_-]{0,31}(?<![.=])")

_listed = BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[tuple[Text, ...], _listed]
Count = Annotated[int, Field(strict=True)]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Schedule(_Frozen):
    cron: Text = "30 18 * * 1-5"
    timezone: Text = "America/New_York"

    @field_validator("cron")
    @classmethod
    def _check_cron(cls, cron: str) -> str:
        try:
            CronSim(cron, datetime(2000, 1, 1))
        except CronSimError as error:
            raise ValueError(
                f'{error} in {cron!r}. "30 18 * * 1-5" is 18:30 on weekdays.'
            ) from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            hint = nearest(name, sorted(available_timezones()))
            raise ValueError(f"{name!r} is not a time zone. {hint}") from None
        return name


class Outputs(_Frozen):
    """The settings that the Python calls share with the file."""

    horizons: Annotated[
        tuple[Annotated[Count, Field(ge=1, le=250)], ...],
        _listed,
        Field(min_length=1, max_length=12),
    ] = (1, 5)
    benchmark: Text | None = None
    calendar: Text = "XNYS"

    @field_validator("horizons")
    @classmethod
    def _ascending(cls, horizons: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(horizons)))

    @field_validator("calendar")
    @classmethod
    def _check_calendar(cls, name: str) -> str:
        from exchange_calendars import get_calendar_names

        names = [n for n in get_calendar_names(False) if "/" not in n] + ["weekdays", "daily"]
        if name not in names:
            raise ValueError(f"{name!r} is not a calendar. {nearest(name, names)}")
        return name


class Settings(Outputs):
    tickers: Texts | None = None
    source: Literal["yahoo", "files", "sample"] = "yahoo"
    files: Texts = ()
    date_format: Text | None = None
    start: date | None = None
    window: Count = Field(default=1000, ge=MIN_ROWS, le=100_000)
    backtest: Count = Field(default=250, ge=0, le=25_000)
    keep_reports: Count | None = Field(default=None, ge=1)
    dask: Text | None = None
    notify: Texts = Field(default=(), exclude=True, repr=False)
    schedule: Schedule = Field(default_factory=Schedule)
    models: dict[Text, dict[str, Any]] = Field(default={}, exclude=True)

    @field_validator("start", mode="before")
    @classmethod
    def _check_start(cls, start: object) -> object:
        if isinstance(start, int | float) or (isinstance(start, str) and start.isdigit()):
            raise ValueError("write a whole date, as in start = 2015-01-01.")
        return start

    @field_validator("dask")
    @classmethod
    def _check_dask(cls, address: str) -> str:
        if not re.fullmatch(r"(tcp|tls)://[^\s/]+:\d+", address):
            raise ValueError('give the scheduler\'s address, as in "tcp://host:8786".')
        return address

    @field_validator("notify", mode="before")
    @classmethod
    def _check_notify(cls, urls: object) -> object:
        """The messages here never repeat a URL, since it holds a secret."""
        from apprise import Apprise

        for number, url in enumerate(urls if isinstance(urls, list) else [urls], start=1):
            if not isinstance(url, str) or not Apprise().add(url):
                raise ValueError(f"entry {number} is not an Apprise URL, such as ntfy://topic.")
        return urls


class _Scope(_Frozen):
    tickers: Texts | None = None


@dataclass(frozen=True)
class Spec:
    """A named model, and what identifies its rows in the ledger."""

    name: str
    model: Model
    tickers: tuple[str, ...] | None
    benchmark: str | None

    @property
    def settings(self) -> str:
        resolved = self.model.model_dump(mode="json") | {"benchmark": self.benchmark}
        if "formula" in resolved and self.model.regression:
            resolved["formula"] = self.model.regression.canonical
        return json.dumps(resolved, sort_keys=True)

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.settings.encode()).hexdigest()[:12]

    @property
    def explanatory(self) -> bool:
        return self.model.regression is not None and not self.model.regression.predictive


@dataclass(frozen=True)
class Config:
    settings: Settings
    specs: tuple[Spec, ...]

    @property
    def inputs(self) -> list[str]:
        """The tickers that other tickers' models read: the benchmark, then peers."""
        formulas = filter(None, (spec.model.regression for spec in self.specs))
        peers = [peer for formula in formulas for peer in formula.peers]
        return list(dict.fromkeys(filter(None, [self.settings.benchmark, *peers])))

    def needed(self, stored: Sequence[str]) -> list[str]:
        """Every ticker that a full run wants prices for."""
        own = [ticker for spec in self.specs for ticker in spec.tickers or ()]
        return list(dict.fromkeys([*self.inputs, *(self.settings.tickers or stored), *own]))

    def select(self, names: Sequence[str]) -> list[Spec]:
        """The models named, with naive; or all of them."""
        known = [spec.name for spec in self.specs]
        for name in names:
            if name not in known:
                raise InputError(f"There is no model {name}. {nearest(name, known)}")
        return [spec for spec in self.specs if not names or spec.name in ("naive", *names)]

    def symbol(self, ticker: str) -> str:
        """A ticker as it is stored."""
        return yahoo_symbol(ticker) if self.settings.source == "yahoo" else ticker


def yahoo_symbol(ticker: str) -> str:
    symbol = ticker.strip().upper()
    if not _YAHOO_SYMBOL.fullmatch(symbol):
        raise InputError(f"{ticker!r} is not a Yahoo symbol. They look like AAPL, BRK-B or ^GSPC.")
    return symbol


def load(path: Path) -> Config:
    try:
        return parse(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        raise InputError(
            f"There is no {path.name} in {path.parent}. Run `lagbook init AAPL MSFT` there, "
            "or name the workspace with -C DIR."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path.name} is not valid TOML: {error}. Text goes in straight quotes; "
            "a path with backslashes in single ones."
        ) from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def parse(table: dict[str, Any]) -> Config:
    if isinstance(schedule := table.get("schedule"), dict):
        if stray := [key for key in schedule if key in Settings.model_fields]:
            raise InputError(f"{stray[0]} is under [schedule]. Move it above the first [table].")
        validated(Schedule, schedule, "schedule.")
    settings = validated(Settings, table)
    if settings.files and settings.source != "files":
        raise InputError('files is set, but source is not. Add source = "files".')
    if settings.tickers == ():
        raise InputError(
            "tickers is empty. List some, or remove the line to use all that are stored."
        )

    spell = yahoo_symbol if settings.source == "yahoo" else str

    def spelt(tickers: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return tickers and tuple(dict.fromkeys(map(spell, tickers)))

    benchmark = settings.benchmark and spell(settings.benchmark)
    settings = settings.model_copy(
        update={"tickers": spelt(settings.tickers), "benchmark": benchmark}
    )
    specs = []
    for name, given in ({"naive": {"kind": "naive"}} | (settings.models or DEFAULT_MODELS)).items():
        prefix, own = f"models.{name}.", {"window": settings.window} | given
        scope = validated(_Scope, {"tickers": own.pop("tickers", None)}, prefix)
        model = build(own, prefix)
        if name == "naive" and model.kind != "naive":
            raise InputError("models.naive is the yardstick's name. Give this model another.")
        if model.regression:
            model.regression.require_tickers([spell(peer) for peer in model.regression.peers])
        specs.append(Spec(name, *_for_its_target(model, spelt(scope.tickers)), benchmark))
    return Config(settings, tuple(specs))


def _for_its_target(
    model: Model, tickers: tuple[str, ...] | None
) -> tuple[Model, tuple[str, ...] | None]:
    """A formula such as `ret[AAPL] ~ lag(ret[MSFT])` is a model of AAPL, and of no other ticker."""
    formula = model.regression
    named = {variable.ticker for variable in formula.target.variables} if formula else set()
    if formula is None or len(named) != 1 or (own := named.pop()) is None:
        return model, tickers
    all_named = all(v.ticker or v.in_advance for v in formula.variables)
    if tickers == (own,) or (tickers is None and all_named):
        target = formula.target.name.replace(f"[{own}]", "")
        text = f"{target} ~{formula.text.partition('~')[2]}"
        return model.model_copy(update={"formula": text}), (own,)
    return model, tickers
