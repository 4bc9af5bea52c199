"""Nightly price models in DuckDB, with a forecast ledger and honest verdicts."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lagbook.errors import InputError, LagbookError

if TYPE_CHECKING:
    from lagbook.api.comparing import compare
    from lagbook.api.fitting import backtest, fit
    from lagbook.api.regression import regress
    from lagbook.api.workspace import query, run

# flows/, tasks/ and sql/ are links to the top of a checkout, and plain files where git makes none.
if (Path(__file__).parent / "sql").is_file():
    __path__.append(str(Path(__file__).parents[2]))

__all__ = ["InputError", "LagbookError", "backtest", "compare", "fit", "query", "regress", "run"]

_HOMES = {
    "run": "workspace",
    "query": "workspace",
    "fit": "fitting",
    "backtest": "fitting",
    "regress": "regression",
    "compare": "comparing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lagbook' has no attribute {name!r}")
    return getattr(import_module(f"lagbook.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
