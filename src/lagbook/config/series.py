"""The [series.NAME] tables of lagbook.toml."""

import re
from collections.abc import Mapping
from datetime import time
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from lagbook.config.secrets import VARIABLE
from lagbook.config.settings import Count, Frozen, Text, Texts, zone_name
from lagbook.errors import InputError
from lagbook.formula.tree import ALIASES
from lagbook.validation import validated
from lagbook.variables import BUILT_IN

_KNOWN = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)\s+(\S+)")
_END_OF_DATE = time(0), "Etc/GMT+12"
"""A date has ended everywhere at the next midnight of the last time zone."""


class Series(Frozen):
    file: Text | None = None
    url: Text | None = Field(default=None, repr=False)
    column: Texts = ()
    date_format: Text | None = None
    known: Text | None = None
    delay: Annotated[Count, Field(ge=0, le=3660)] | None = None
    in_advance: Annotated[bool, Field(strict=True)] = False

    @field_validator("known", mode="before")
    @classmethod
    def _check_known(cls, known: object) -> str:
        if not (match := _KNOWN.fullmatch(str(known).strip())):
            raise ValueError('give a time and its zone, as in "16:15 America/New_York".')
        return f"{match[1]:0>2}:{match[2]} {zone_name(match[3])}"

    @field_validator("url", mode="before")
    @classmethod
    def _check_url(cls, url: object) -> object:
        if not (isinstance(url, str) and re.match(rf"\s*(https?://.|{VARIABLE.pattern})", url)):
            raise ValueError("it must begin with https:// or http://. A path goes in `file`.")
        return url

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if bool(self.file) == bool(self.url):
            raise ValueError("it needs either `file` or `url`, and not both.")
        if self.in_advance and (self.known or self.delay):
            raise ValueError("what is known in advance takes no `known` or `delay`.")
        return self

    @property
    def timing(self) -> tuple[int, time, str] | None:
        """A row is known so many days after its date, at a time in a zone. None is in advance."""
        if self.in_advance:
            return None
        if not self.known:
            return (self.delay or 0) + 1, *_END_OF_DATE
        clock, zone = self.known.split()
        return self.delay or 0, time.fromisoformat(clock), zone


def parse_series(tables: Mapping[str, Mapping[str, Any]]) -> dict[str, Series]:
    for name in tables:
        if not name.isidentifier():
            raise InputError(
                f"series.{name}: formulas use this name, so it may have only letters, digits and "
                "underscores, and cannot begin with a digit."
            )
        if name in (*BUILT_IN, *ALIASES):
            raise InputError(f"series.{name}: lagbook has a variable {name}. Choose another name.")
    return {name: validated(Series, table, f"series.{name}.") for name, table in tables.items()}


def may_give(series: str, variable: str) -> bool:
    """Whether a variable's name is one that a series can give, alone or as one of its columns."""
    return variable == series or variable.startswith(f"{series}_")
