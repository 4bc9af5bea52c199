"""The keys of lagbook.toml and their valid values."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
)

from lagbook.config.calendar_names import calendar_name
from lagbook.config.secrets import VARIABLE
from lagbook.errors import nearest
from lagbook.models.base import MIN_ROWS

_listed = BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[tuple[Text, ...], _listed]
Count = Annotated[int, Field(strict=True)]


def one_or_several(tickers: Iterable[str]) -> str | tuple[str, ...] | None:
    """One spelling for each set of tickers, since it enters the specs."""
    distinct = tuple(sorted(set(tickers)))
    return distinct[0] if len(distinct) == 1 else distinct or None


def zone_name(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = nearest(name, sorted(available_timezones()))
        raise ValueError(f"{name!r} is not a time zone. {hint}") from None
    return name


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Schedule(Frozen):
    cron: Text = "30 18 * * 1-5"
    timezone: Text = "America/New_York"

    @field_validator("cron")
    @classmethod
    def _check_cron(cls, cron: str) -> str:
        """Only what no cron allows. `hosting` has Prefect, which runs it, check the rest."""
        if len(cron.split()) != 5:
            raise ValueError(
                f"{cron!r} must have five fields: minute, hour, day, month and weekday. "
                '"30 18 * * 1-5" is 18:30 on weekdays.'
            )
        largest = {"minute": 59, "hour": 23, "day": 31, "month": 12, "weekday": 7}
        for field, (name, most) in zip(cron.split(), largest.items(), strict=True):
            if any(int(number) > most for number in re.findall(r"(?<![/\d])\d+", field)):
                raise ValueError(f"the {name} in {cron!r} must be {most} or less.")
        _, _, days, months, weekday = cron.split()
        if weekday == "*" and re.fullmatch(r"[\d,-]+ [\d,]+", f"{days} {months}"):
            earliest = min(map(int, re.findall(r"\d+", days)), default=1)
            listed = {int(month) for month in re.findall(r"\d+", months)}
            if earliest > (29 if listed <= {2} else 30 if listed <= {2, 4, 6, 9, 11} else 31):
                raise ValueError(f"{cron!r} never comes due, as none of its months has that day.")
        return cron

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str) -> str:
        return zone_name(name)


class Outputs(Frozen):
    """The settings that the Python calls share with the file."""

    horizons: Annotated[
        tuple[Annotated[Count, Field(ge=1, le=250)], ...],
        _listed,
        Field(min_length=1, max_length=12),
    ] = (1, 5)
    benchmark: Text | tuple[Text, ...] | None = None
    calendar: Text = "XNYS"

    @property
    def benchmarks(self) -> tuple[str, ...]:
        return (self.benchmark,) if isinstance(self.benchmark, str) else self.benchmark or ()

    @field_validator("horizons")
    @classmethod
    def _ascending(cls, horizons: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(horizons)))

    @field_validator("calendar")
    @classmethod
    def _check_calendar(cls, name: str) -> str:
        return calendar_name(name)


class Settings(Outputs):
    tickers: Texts | None = None
    source: Literal["yahoo", "alpaca", "files", "sample"] = "yahoo"
    fallback: Literal["yahoo", "alpaca"] | None = None
    files: Texts = ()
    date_format: Text | None = None
    columns: Text | dict[Text, str] | None = None
    file_calendar: dict[str, Text] = {}
    start: date | None = None
    window: Count = Field(default=1000, ge=MIN_ROWS, le=100_000)
    backtest: Count = Field(default=250, ge=0, le=25_000)
    keep_reports: Count | None = Field(default=None, ge=1)
    dask: Text | None = None
    notify: Texts = Field(default=(), exclude=True, repr=False)
    digest: Annotated[bool, Field(strict=True)] = False
    schedule: Schedule = Field(default_factory=Schedule)
    default_models: Annotated[bool, Field(strict=True)] | None = None
    models: dict[Text, dict[str, Any]] = Field(default={}, exclude=True)
    series: dict[Text, dict[str, Any]] = Field(default={}, exclude=True, repr=False)
    portfolios: dict[Text, dict[str, Any]] = Field(default={}, exclude=True)

    @field_validator("file_calendar", mode="before")
    @classmethod
    def _check_file_calendar(cls, given: object) -> object:
        """One name is for all the files, which the empty pattern stands for."""
        table = given if isinstance(given, dict) else {"": given}
        return {pattern: calendar_name(str(name)) for pattern, name in table.items()}

    @field_validator("start", mode="before")
    @classmethod
    def _check_start(cls, start: object) -> object:
        if isinstance(start, int | float) or (isinstance(start, str) and start.isdigit()):
            raise ValueError("write a whole date, as in start = 2015-01-01.")
        return start

    @field_validator("dask")
    @classmethod
    def _check_dask(cls, address: str) -> str:
        if not re.fullmatch(r"(tcp|tls)://[^\s/@]+:\d+", address):
            raise ValueError('give the scheduler\'s address, as in "tcp://host:8786".')
        return address

    @field_validator("notify", mode="before")
    @classmethod
    def _check_notify(cls, urls: object) -> object:
        """The messages here never repeat a URL, since it holds a secret."""
        from apprise import Apprise

        for number, url in enumerate(urls if isinstance(urls, list) else [urls], start=1):
            if isinstance(url, str) and VARIABLE.search(url):
                continue  # the variable may be set only where the night runs
            if not isinstance(url, str) or not Apprise().add(url):
                raise ValueError(f"entry {number} is not an Apprise URL, such as one for ntfy.")
        return urls
