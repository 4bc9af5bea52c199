"""OLS, ridge or lasso on the rows in range."""

from typing import Any

import numpy as np

from lagbook.errors import InputError
from lagbook.formula import Formula
from lagbook.formula.tree import error_at
from lagbook.models.base import Errors, Fits, Floats, Ints, Origins
from lagbook.models.linear import Estimator, Penalty, RowWindows
from lagbook.models.regress.gradient import descend
from lagbook.models.regress.inference import LibraryOls, residual_tests
from lagbook.models.regress.options import Options, StandardErrors
from lagbook.models.regress.sample import Equation, Sample
from lagbook.models.regress.stationarity import spurious_check
from lagbook.models.tables import Table, inference, statistics

_ONE_FIT = Origins(np.array([0]), np.array([True]))


def fit_equations(formula: Formula, sample: Sample, options: Options) -> list[Equation]:
    """One for each penalty."""
    sample.require_rows(formula, len(formula.names) + 1 if options.method == "ols" else 3)
    y, x = sample.y[sample.used], sample.x[sample.used]
    levels = spurious_check(formula, sample)
    equations = []
    for penalty in options.penalty or ("auto",):
        equation = _fit(formula, sample, options, penalty, y, x)
        equation.fit.update(levels)
        equations.append(equation)
    return equations


def _chosen_errors(sample: Sample, options: Options) -> StandardErrors:
    """The kind asked for, or else the kind that suits the rows."""
    if options.errors != "cluster":
        return options.errors or ("cluster" if sample.is_panel else "classical")
    if sample.period is None or not np.ptp(sample.period[sample.used]):
        raise InputError("Errors clustered by date need a `date` column with two dates or more.")
    return "cluster"


def dates_for_errors(sample: Sample, errors: StandardErrors | None) -> Ints | None:
    """The date of each row used, if these errors add up the rows of a date."""
    by_date = errors == "cluster" or (errors == "hac" and sample.is_panel)
    return sample.period[sample.used] if by_date and sample.period is not None else None


def _fit(
    formula: Formula, sample: Sample, options: Options, penalty: Penalty, y: Floats, x: Floats
) -> Equation:
    errors = _chosen_errors(sample, options) if options.method == "ols" else None
    period = dates_for_errors(sample, errors)
    by_row: Errors = "hc3" if errors == "hc3" else "hac" if errors == "hac" else "classical"
    fits = solve(formula, y, x, options, penalty, by_row)
    known, constant = fits.identified[0], int(formula.intercept)

    fit: dict[str, Any] = {"method": options.method, "errors": errors, "n": len(y)}
    fit |= {name: float(found[0]) for name, found in statistics(fits, formula.intercept).items()}
    if formula.intercept and not np.nan_to_num(fits.estimate[0, 1:]).any():
        fit |= {"r2": 0.0, "adj_r2": 0.0}  # the mean explains nothing, whatever the rounding
    fit |= residual_tests(y, fits.residuals[0], x[:, known[constant:]] if errors else x)
    fit |= {"f": np.nan, "f_p": np.nan}
    inflation = np.full(len(known), np.nan)
    if errors and known.any():
        library = LibraryOls(y, x[:, known[constant:]], formula.intercept, errors, period)
        inflation[known] = library.variance_inflation()
        if period is not None:
            fits.std_error[0, known] = library.errors_by_date()
            fits.parameters[0] = len(y) - library.freedom  # t's degrees of freedom follow from it
        if fit["rss"] and np.isfinite(fits.std_error[0, known]).all():
            fit |= library.f_test()

    table: Table = {"term": np.array(formula.names, object)}
    table |= {name: values[0] for name, values in inference(fits).items()} | {"vif": inflation}
    beta = np.nan_to_num(np.concatenate([[0.0] * (1 - constant), fits.estimate[0]]))
    return Equation(
        fit, table, sample.used, formula.target.name, lambda _, terms: beta[0] + terms @ beta[1:]
    )


def solve(
    formula: Formula,
    y: Floats,
    x: Floats,
    options: Options,
    penalty: Penalty,
    errors: Errors = "classical",
) -> Fits:
    """One fit on complete rows, by the night's own estimator."""
    estimator = Estimator(options.method, penalty, errors, formula.intercept, least_rows=1)
    fits = estimator.solve(RowWindows.whole(y, x), formula.names, _ONE_FIT, 0).fits
    if fits.tss[0] == 0:
        message = f"{formula.target.name} is constant on these rows, so there is nothing to fit."
        raise error_at(formula.text, 0, message)
    if options.solver == "gradient":
        known = fits.identified[0, formula.intercept :]
        beta = descend(
            y, x * known, formula.intercept, options.method, np.nan_to_num(fits.penalty[0])
        )
        fits.estimate[0] = np.where(fits.identified[0], beta[1 - formula.intercept :], np.nan)
        fits.residuals[0] = y - beta[0] - x @ beta[1:]
    return fits
