"""Tickers' former names, which lagbook.toml and old files may still use."""

from collections.abc import Mapping
from dataclasses import replace

from lagbook.config import Config
from lagbook.store.connection import Connection


def new_names(con: Connection) -> dict[str, str]:
    """What each former name is now."""
    return dict(con.execute("select old_name, new_name from internal.renames").fetchall())


def with_present_names(config: Config, con: Connection) -> Config:
    """The settings, with the benchmark and each list of tickers as they would be written today."""
    if not (names := new_names(con)):
        return config
    listed: dict[str, object] = {"tickers": _present(config.settings.tickers, names)}
    if names.keys() & set(benchmarks := config.settings.benchmarks):
        listed["benchmark"] = _present(benchmarks, names)
    specs = tuple(replace(spec, tickers=_present(spec.tickers, names)) for spec in config.specs)
    return replace(config, settings=config.settings.model_copy(update=listed), specs=specs)


def _present(tickers: tuple[str, ...] | None, names: Mapping[str, str]) -> tuple[str, ...] | None:
    return tickers and tuple(dict.fromkeys(names.get(ticker, ticker) for ticker in tickers))
