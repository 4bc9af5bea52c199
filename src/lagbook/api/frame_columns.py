"""Finding a frame's dates and tickers, in its columns or its index."""

from typing import Any

import numpy as np
import pandas as pd

from lagbook.errors import InputError
from lagbook.models.base import Floats, Ints

_DATE_NAMES = ("date", "datetime", "timestamp")
_TICKER_NAMES = ("ticker", "symbol")


def numbers(column: pd.Series) -> Floats:
    try:
        values = column.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(
            f"The column {column.name} is not numeric. Convert it with pd.to_numeric."
        ) from None
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values.copy()


def flat(frame: Any) -> pd.DataFrame:
    """The frame, with one text name for each column."""
    if not isinstance(frame, pd.DataFrame):
        frame = _as_pandas(frame)
    if frame.columns.nlevels > 1:
        raise InputError("The frame's columns have two levels. Make it long first, with .stack().")
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    if not frame.columns.is_unique:
        raise InputError(
            f"The frame has two columns named {frame.columns[frame.columns.duplicated()][0]}."
        )
    return frame


def _as_pandas(table: Any) -> pd.DataFrame:
    """A polars frame, which needs no pyarrow for this, or any frame with Arrow's interface."""
    if hasattr(table, "collect"):
        raise InputError("The frame is lazy. Call .collect() first.")
    if hasattr(table, "get_columns"):
        local = (
            column.dt.replace_time_zone(None) if getattr(column.dtype, "time_zone", 0) else column
            for column in table.get_columns()
        )
        return pd.DataFrame({column.name: column.to_numpy() for column in local}, copy=False)
    if not hasattr(table, "__arrow_c_stream__") or len(getattr(table, "shape", (0, 0))) != 2:
        raise InputError("The data must be a pandas, polars or Arrow frame.")
    return pd.DataFrame.from_arrow(table)


def _named(frame: pd.DataFrame, names: tuple[str, ...]) -> Any:
    for name in names:
        for own in frame.columns:
            if own.casefold() == name:
                return frame[own]
        for level, own in enumerate(frame.index.names):
            if str(own).casefold() == name:
                return frame.index.get_level_values(level)
    return None


def tickers_of(frame: pd.DataFrame) -> Any:
    """The column or index level named ticker or symbol, if there is one."""
    return _named(frame, _TICKER_NAMES)


def dates_of(frame: pd.DataFrame) -> Any:
    """The column or index level named date, or else the first that holds dates, if any does."""
    if (named := _named(frame, _DATE_NAMES)) is not None:
        return named
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    others = [*levels, *(frame[name] for name in frame.columns)]
    return next(filter(_holds_dates, others), None)


def _holds_dates(values: Any) -> bool:
    kind = pd.api.types.infer_dtype(values)
    if kind == "string":
        return (
            bool(pd.Index(values[:5]).str.match(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}").all())
            and len(values) > 0
        )
    return kind in ("datetime64", "datetime", "date", "period")


def local_dates(column: Any) -> pd.DatetimeIndex:
    """Dates in their own time zone. Text must be ISO: day and month are never guessed."""
    try:
        if isinstance(column.dtype, pd.PeriodDtype):
            column = pd.PeriodIndex(column).to_timestamp()
        elif not pd.api.types.is_datetime64_any_dtype(column):
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
            column = pd.to_datetime([str(day)[:10] for day in distinct], format="%Y-%m-%d")[codes]
    except (TypeError, ValueError):
        raise InputError(
            f"{column.name or 'The index'} must hold dates, or text like 2024-01-31. "
            "Convert it with pd.to_datetime."
        ) from None
    dates = pd.DatetimeIndex(column, copy=False)
    if dates.hasnans:
        raise InputError("Some rows have no date. Drop them first.")
    return dates.tz_localize(None) if dates.tz else dates


def number_tickers(column: Any) -> tuple[Ints, list[str]]:
    """Rows come in runs of one ticker as a rule, so only the first of each is looked up."""
    values = column.array
    if getattr(values.dtype, "storage", "") != "pyarrow":  # Arrow compares its own text fastest
        values = np.asarray(values)
    try:
        differs = np.asarray(values[1:] != values[:-1], bool)
        starts = np.flatnonzero(np.concatenate([[True], differs]))[: len(values)]
    except (TypeError, ValueError):  # pd.NA cannot be compared
        starts = np.arange(len(values))
    codes, names = pd.factorize(np.asarray(values[starts]), sort=True)
    if (codes < 0).any():
        raise InputError(
            "Some rows have no ticker. If it is NA, read the file with keep_default_na=False."
        )
    lengths = np.diff(starts, append=len(values))
    return np.repeat(codes.astype(np.int64), lengths), [str(name) for name in names]
