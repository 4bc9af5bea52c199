"""One regression on a frame or on stored prices, and its result."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lagbook.api.evaluation import Evaluated, Extras, bound_to_frame, from_features, from_frame
from lagbook.errors import InputError
from lagbook.formula import Formula, Term, Variable, parse
from lagbook.formula.tree import Call, Node, Number, walk
from lagbook.models.base import Bools, Floats, Ints
from lagbook.models.question import Options, Sample, answer
from lagbook.models.registry import validated
from lagbook.models.tables import Table
from lagbook.sources.calendars import as_days, row_numbers
from lagbook.store.catalogue import catalogue
from lagbook.store.connection import column
from lagbook.store.reading import reader
from lagbook.store.workspace import Workspace


def regress(formula: str, data: pd.DataFrame, **options: Any) -> "Regression":
    """Fit a formula to a frame, whose columns are the variables.

    Options: `errors` (classical, hc3, hac), `method` (ols, ridge, lasso), `penalty` (one or a
    list), `solver` (direct, gradient), `subsets`, and for dated rows `start`, `end`, `test_start`
    and `test_end`. With prices of several tickers: `ticker` and `benchmark`.
    """
    if not isinstance(formula, str):
        raise InputError('The formula comes first, as text: regress("y ~ x", frame).')
    chosen = validated(Options, options)
    parsed, data = bound_to_frame(formula, data)
    return Regression(parsed, chosen, lambda extras: from_frame(data, parsed, extras, chosen))


def regress_stored(formula: str, workspace: Workspace, **options: Any) -> "Regression":
    chosen = validated(Options, options)
    with reader(workspace) as con:
        parsed = parse(formula, catalogue(con))
        tickers = column(
            con, "select ticker from main.tickers where last_date is not null order by 1"
        )
        return Regression(
            parsed, chosen, lambda extras: from_features(con, tickers, parsed, extras, chosen)
        )


def _records(table: Table) -> list[dict[str, Any]]:
    rows = zip(*(values.tolist() for values in table.values()), strict=True)
    return [dict(zip(table, row, strict=True)) for row in rows]


class Regression:
    """A fitted formula. With several penalties, `fitted`, `predict` and `test` are the first's."""

    def __init__(
        self, formula: Formula, options: Options, evaluate: Callable[[Extras], Evaluated]
    ) -> None:
        self.formula, self.options = formula, options
        target = formula.target.node
        scaled = [
            node
            for term in formula.terms
            for node, _ in walk(term.node)
            if isinstance(node, Call) and node.function == "minmax"
        ]
        # The return that a target implies needs a price, unless the target is that return.
        price = Variable("adj_close") if formula.forecasts not in (None, "return") else Number(1)
        rows = self._rows = evaluate(
            [(target, 0), (target, 1), (price, 1), *((n.arguments[0], 0) for n in scaled)]
        )
        occurs = [
            not term.dummy or (x == 1).any()
            for term, x in zip(formula.terms, rows.terms.T, strict=True)
        ]
        formula = self.formula = formula.without_absent_levels(occurs)
        rows = self._rows = replace(rows, terms=rows.terms[:, np.array(occurs, bool)])

        def within(first: Any, last: Any) -> Bools:
            if rows.day is None:
                return np.ones(len(rows.index), bool)
            return (rows.day >= as_days(first)) & (rows.day <= as_days(last or "9999-12-31"))

        y, previous, prices, *unscaled = rows.extras.T
        in_test = within(options.test_start, options.test_end) if options.test_start else None
        self.sample = Sample(
            y,
            rows.terms,
            previous,
            prices if formula.forecasts else None,
            within(*options.fit_range),
            in_test,
        )
        self.answers, self._subsets = answer(formula, self.sample, options)
        self._bounds = {
            node: (np.nanmin(values[self.sample.in_fit]), np.nanmax(values[self.sample.in_fit]))
            for node, values in zip(scaled, unscaled, strict=True)
        }
        self._used = self.sample.in_fit & self.sample.complete
        days = None if rows.day is None else rows.day[self._used].astype("datetime64[D]")
        span = (None, None) if days is None else (days.min().item(), days.max().item())
        for found in self.answers:
            found.fit.update(ticker=rows.ticker, first_date=span[0], last_date=span[1])

    @property
    def fits(self) -> pd.DataFrame:
        """A row for each penalty, or the one fit."""
        return pd.DataFrame([found.fit | {"status": "ok"} for found in self.answers])

    @property
    def coefficients(self) -> pd.DataFrame:
        tables = [pd.DataFrame(found.coefficients) for found in self.answers]
        if len(tables) > 1:
            tables = [
                table.assign(penalty=a.fit["penalty"])
                for table, a in zip(tables, self.answers, strict=True)
            ]
        return pd.concat(tables, ignore_index=True)

    @property
    def subsets(self) -> pd.DataFrame | None:
        return None if self._subsets is None else pd.DataFrame(self._subsets)

    @property
    def test(self) -> dict[str, Any] | None:
        return self.answers[0].test

    @property
    def fitted(self) -> pd.Series:
        """The fitted values of the rows used."""
        return _series(self._rows, self.answers[0].predict(self.sample.x), "fitted", self._used)

    def predict(self, frame: pd.DataFrame) -> pd.Series:
        """The formula's value on each row of a new frame, NaN where a term is missing.

        `minmax` keeps the bounds that it was fitted with. `t` follows from each row's date, or
        without dates from its label, if the labels counted the fitted rows.
        """
        options = Options(ticker=self._rows.ticker, benchmark=self.options.benchmark)
        terms = tuple(Term(term.name, self._frozen(term.node)) for term in self.formula.terms)
        formula = replace(self.formula, target=Term("1", Number(1)), terms=terms)
        timed = Variable("t") in formula.variables and "t" not in getattr(frame, "columns", ())
        rows = from_frame(frame, formula, [], options, self._clock if timed else None)
        every_row = np.ones(len(rows.index), bool)
        return _series(rows, self.answers[0].predict(rows.terms), "predicted", every_row)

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

    def to_dict(self) -> dict[str, Any]:
        """What `lagbook regress --json` prints."""
        first = self.answers[0]
        result: dict[str, Any] = {"fit": first.fit, "coefficients": _records(first.coefficients)}
        if len(self.answers) > 1:
            result["penalties"] = [
                found.fit | {"coefficients": _records(found.coefficients), "test": found.test}
                for found in self.answers
            ]
        if self._subsets is not None:
            result["subsets"] = _records(self._subsets)
        if first.test is not None:
            result["test"] = first.test
        return result

    def to_html(self) -> str:
        """A page with the tables and charts."""
        from lagbook.report.regression import page

        return page(
            self.to_dict(), self.formula, self.options, self.sample, self.answers[0], self._rows.day
        )

    def __repr__(self) -> str:
        from lagbook.report.regression_tables import as_text

        return as_text(self.to_dict())

    def _repr_html_(self) -> str:
        from lagbook.report.regression import fragment

        return fragment(self.to_dict())


def _series(rows: Evaluated, values: Floats, name: str, kept: Bools) -> pd.Series:
    """The kept rows, in the order of the caller's frame."""
    at = np.flatnonzero(kept)
    if rows.places is not None:
        at = at[np.argsort(rows.places[at])]
    return pd.Series(values[at], index=rows.index[at], name=name)
