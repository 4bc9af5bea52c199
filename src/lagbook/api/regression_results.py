"""What `regress` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from lagbook.api.evaluation import Evaluated, FrameRows
from lagbook.errors import InputError
from lagbook.formula import Term, Variable
from lagbook.formula.nodes import Call, Node, Number
from lagbook.models.base import Bools, Floats, Ints
from lagbook.models.regress.analysis import Analysis
from lagbook.models.regress.inference import fitted_ols
from lagbook.models.regress.least_squares import dates_for_errors
from lagbook.models.regress.options import Options
from lagbook.models.tables import Table
from lagbook.report.regression import text
from lagbook.sources.inferring import row_numbers


class _Shown:
    """A result in the terminal, in a notebook and as a page."""

    analyses: list[Analysis]
    skipped: dict[str, str]
    """The tickers that could not be fitted, each with the reason."""

    def to_html(self) -> str:
        """A page with the tables and charts."""
        from lagbook.report.regression.html import page

        return page(self.analyses, self.skipped)

    def __repr__(self) -> str:
        return text.as_text(self.analyses, self.skipped)

    def _repr_html_(self) -> str:
        from lagbook.report.regression.html import fragment

        return fragment(self.analyses, self.skipped)


class RegressionResult(_Shown):
    """A fitted formula. With several penalties, `fitted`, `predict` and `test` are the first's."""

    def __init__(
        self, analysis: Analysis, rows: Evaluated, bounds: Mapping[Call, tuple[float, float]]
    ) -> None:
        """`bounds` are those that each `minmax` was fitted with."""
        self.analyses, self.skipped = [analysis], {}
        self.formula, self.sample = analysis.formula, analysis.sample
        self._analysis, self._first = analysis, analysis.equations[0]
        self._rows, self._bounds = rows, bounds

    @property
    def fits(self) -> pd.DataFrame:
        """A row for each penalty, or the one fit."""
        return pd.DataFrame([one.fit | {"status": "ok"} for one in self._analysis.equations])

    @property
    def coefficients(self) -> pd.DataFrame:
        equations = self._analysis.equations
        if len(equations) == 1:
            return pd.DataFrame(self._first.coefficients)
        tables = [pd.DataFrame(e.coefficients).assign(penalty=e.fit["penalty"]) for e in equations]
        return pd.concat(tables, ignore_index=True)

    @property
    def subsets(self) -> pd.DataFrame | None:
        return None if self._analysis.subsets is None else pd.DataFrame(self._analysis.subsets)

    @property
    def test(self) -> dict[str, Any] | None:
        return next(iter(self._analysis.tests), None)

    @property
    def fitted(self) -> pd.Series:
        """The fitted values of the rows used."""
        return _series(self._rows, self._analysis.values, "fitted", self._first.rows)

    def predict(self, frame: pd.DataFrame) -> pd.Series:
        """The formula's value on each row of a new frame, NaN where a term is missing.

        `minmax` keeps the bounds that it was fitted with. `t` follows from each row's date, or
        without dates from its label, if the labels counted the fitted rows. A model of one series
        forecasts each row from the frame's rows before it.
        """
        asked, ticker = self._analysis.options, self._rows.ticker
        options = Options(ticker=ticker, benchmark=asked.benchmark, kind=asked.kind)
        terms = tuple(Term(term.name, self._frozen(term.node)) for term in self.formula.terms)
        target = self.formula.target if asked.kind else Term("1", Number(1))
        formula = replace(self.formula, target=target, terms=terms)
        timed = Variable("t") in formula.variables and "t" not in getattr(frame, "columns", ())
        source = FrameRows(frame, formula, options)
        rows = source.evaluate(ticker, [target.node], self._clock if timed else None)
        values = self._first.predict(rows.extras[target.node], rows.terms)
        return _series(rows, values, "predicted", np.ones(len(values), bool))

    def _frozen(self, node: Node) -> Node:
        if not isinstance(node, Call):
            return node
        inner = tuple(map(self._frozen, node.arguments))
        if node not in self._bounds:
            return replace(node, arguments=inner)
        low, high = map(float, self._bounds[node])
        return Call("/", (Call("-", (inner[0], Number(low))), Number(high - low)))

    def _clock(self, labels: pd.Index, day: Ints | None) -> Floats:
        known, counted = self._rows.day, self._rows.index
        if known is not None and day is not None and (np.diff(known) > 0).all():
            return row_numbers(known, day, self._rows.ticker or "") - self.sample.in_fit.argmax()
        whole = all(pd.api.types.is_integer_dtype(index) for index in (labels, counted))
        if known is None and whole and (np.diff(counted) == 1).all():
            return (labels - counted[0]).to_numpy(float)
        raise InputError("The new rows' t cannot be told from the fitted ones. Give a `t` column.")

    def to_statsmodels(self) -> Any:
        """statsmodels' own OLS result on the same rows, with the same kind of standard errors.

        A term that has no estimate is left out.
        """
        fit, sample, formula = self._first.fit, self.sample, self.formula
        if fit["method"] != "ols":
            raise InputError(f"to_statsmodels() is for OLS, and this fit is {fit['method']}.")
        index = self._rows.index[sample.used]
        columns = np.column_stack(
            [np.ones((len(index), int(formula.intercept))), sample.x[sample.used]]
        )
        design = pd.DataFrame(columns, index, formula.names)
        return fitted_ols(
            pd.Series(sample.y[sample.used], index, name=formula.target.name),
            design.loc[:, self._first.coefficients["identified"]],
            formula.intercept,
            fit["errors"],
            dates_for_errors(sample, fit["errors"]),
        )

    def to_dict(self) -> dict[str, Any]:
        """What `lagbook regress --json` prints."""
        analysis, first = self._analysis, self._first
        result: dict[str, Any] = {"fit": first.fit, "coefficients": _records(first.coefficients)}
        if len(analysis.equations) > 1:
            result["penalties"] = [
                one.fit | {"coefficients": _records(one.coefficients), "test": test}
                for one, test in zip_longest(analysis.equations, analysis.tests)
            ]
        if analysis.subsets is not None:
            result["subsets"] = _records(analysis.subsets)
        if analysis.tests:
            result["test"] = analysis.tests[0]
        return result


class ResultsByTicker(_Shown, Mapping[str, RegressionResult]):
    """The same formula fitted to each of several tickers. `results["AAPL"]` is one of them."""

    def __init__(self, results: dict[str, RegressionResult], skipped: dict[str, str]) -> None:
        self._results, self.skipped = results, skipped
        self.analyses = [result.analyses[0] for result in results.values()]

    def __getitem__(self, ticker: str) -> RegressionResult:
        return self._results[ticker]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @property
    def fits(self) -> pd.DataFrame:
        """Each ticker's rows. One that was skipped has a row with the reason."""
        fits = [result.fits for result in self.values()]
        return pd.concat([*fits, pd.DataFrame(self._skipped_fits())], ignore_index=True)

    @property
    def coefficients(self) -> pd.DataFrame:
        tables = {ticker: result.coefficients for ticker, result in self.items()}
        return pd.concat(tables, names=["ticker"]).reset_index("ticker").reset_index(drop=True)

    def to_dict(self) -> list[dict[str, Any]]:
        """What `lagbook regress --json` prints: each ticker's result, as it would be alone."""
        skipped = [{"fit": fit, "coefficients": []} for fit in self._skipped_fits()]
        return [result.to_dict() for result in self.values()] + skipped

    def _skipped_fits(self) -> list[dict[str, Any]]:
        return [
            {"ticker": ticker, "status": "skipped", "reason": reason}
            for ticker, reason in self.skipped.items()
        ]


def _records(table: Table) -> list[dict[str, Any]]:
    rows = zip(*(values.tolist() for values in table.values()), strict=True)
    return [dict(zip(table, row, strict=True)) for row in rows]


def _series(rows: Evaluated, values: Floats, name: str, kept: Bools) -> pd.Series:
    """The kept rows, in the order of the caller's frame."""
    at = np.flatnonzero(kept)
    if rows.places is not None:
        at = at[np.argsort(rows.places[at])]
    return pd.Series(values[at], index=rows.index[at], name=name)
