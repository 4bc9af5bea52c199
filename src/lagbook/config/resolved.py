"""Settings and models together, as the steps use them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lagbook.config.defaults import model_tables
from lagbook.config.own_variables import presumed
from lagbook.config.portfolios import Portfolio, parse_portfolios
from lagbook.config.series import Series, parse_series
from lagbook.config.settings import Frozen, Schedule, Settings, Texts, one_or_several
from lagbook.config.sources import SOURCES, Source
from lagbook.config.specs import Spec
from lagbook.errors import InputError, nearest
from lagbook.models.registry import build
from lagbook.validation import validated


class _OwnTickers(Frozen):
    tickers: Texts | None = None


@dataclass(frozen=True)
class Config:
    settings: Settings
    specs: tuple[Spec, ...]
    portfolios: dict[str, Portfolio]
    series: dict[str, Series]

    @property
    def source(self) -> Source:
        return SOURCES[self.settings.source]

    @property
    def fallback(self) -> Source | None:
        return SOURCES.get(self.settings.fallback or "")

    @property
    def inputs(self) -> list[str]:
        """The tickers that other tickers' models read: the benchmark, then peers."""
        formulas = filter(None, (spec.model.regression for spec in self.specs))
        peers = [peer for formula in formulas for peer in formula.peers]
        return list(dict.fromkeys([*self.settings.benchmarks, *peers]))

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
        return self.source.symbol(ticker)


def parse(table: dict[str, Any], folder: Path | None = None) -> Config:
    """`folder` is the workspace, which may hold models and features of the user's."""
    if isinstance(schedule := table.get("schedule"), dict):
        if stray := [key for key in schedule if key in Settings.model_fields]:
            raise InputError(f"{stray[0]} is under [schedule]. Move it above the first [table].")
        validated(Schedule, schedule, "schedule.")
    settings = validated(Settings, table)
    source = SOURCES[settings.source]
    if settings.fallback == source.name:
        raise InputError("fallback is the same as source. Name another, or remove the line.")
    if settings.fallback and not source.online:
        raise InputError(f'source = "{source.name}" takes no fallback. Remove that line.')
    if settings.files and not source.takes_files:
        raise InputError('files is set, but source is not. Add source = "files".')
    if settings.tickers == ():
        raise InputError(
            "tickers is empty. List some, or remove the line to use all that are stored."
        )

    spell = source.symbol

    def spelt(tickers: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return tickers and tuple(dict.fromkeys(map(spell, tickers)))

    benchmark = one_or_several(map(spell, settings.benchmarks))
    settings = settings.model_copy(
        update={"tickers": spelt(settings.tickers), "benchmark": benchmark}
    )
    specs, series = [], parse_series(settings.series)
    for name, given in model_tables(settings.models, settings.default_models).items():
        prefix, own = f"models.{name}.", {"window": settings.window} | given
        scope = validated(_OwnTickers, {"tickers": own.pop("tickers", None)}, prefix)
        model = build(own, prefix, folder)
        if name == "naive" and model.kind != "naive":
            raise InputError("models.naive is the yardstick's name. Give this model another.")
        if model.regression:
            model.regression.require_tickers([spell(peer) for peer in model.regression.peers])
        specs.append(Spec(name, *model.for_its_target(spelt(scope.tickers)), benchmark))
        try:
            reads = model.regression.reads if model.regression else ()
            specs[-1].bound(presumed(reads, series, folder))
        except InputError as error:
            raise InputError(f"{prefix}formula: {error}") from None
    return Config(settings, tuple(specs), parse_portfolios(settings.portfolios, spell), series)
