"""One regression, asked now: the fit, and the tests and comparisons asked for with it."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from scipy import special

from lagbook.errors import InputError
from lagbook.formula import Formula, Variable
from lagbook.formula.tree import Call, error_at
from lagbook.models.base import Bools, Errors, Floats, Origins
from lagbook.models.gradient import descend
from lagbook.models.linear import Estimator, Method, Penalty, RowWindows, Solution
from lagbook.models.stationarity import spurious_check
from lagbook.models.subsets import all_subsets
from lagbook.models.tables import Table, inference, statistics
from lagbook.models.targets import as_return

_ONE_FIT = Origins(np.array([0]), np.array([True]))
_several = BeforeValidator(
    lambda given: [] if given is None else [given] if np.isscalar(given) else list(given)
)


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    ticker: str | None = None
    benchmark: str | None = None
    start: date | None = None
    end: date | None = None
    errors: Errors = "classical"
    method: Method = "ols"
    penalty: Annotated[tuple[Penalty, ...], _several, Field(max_length=200)] = ()
    solver: Literal["direct", "gradient"] = "direct"
    subsets: bool = False
    test_start: date | None = None
    test_end: date | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.method == "ols" and self.penalty:
            raise ValueError("A penalty needs the method ridge or lasso.")
        if self.method != "ols" and self.subsets:
            raise ValueError("Subsets are fitted by OLS. Leave out the method.")
        if self.test_end and not self.test_start:
            raise ValueError("A hold-out test needs its first day too.")
        for first, last in ((self.start, self.end), (self.test_start, self.test_end)):
            if first and last and first > last:
                raise ValueError(f"The first day, {first}, is after the last, {last}. Swap them.")
        first, last = self.fit_range
        if self.test_start and self.test_start <= last and first <= (self.test_end or date.max):
            raise ValueError("The hold-out days overlap the days fitted. End the fit before them.")
        return self

    @property
    def fit_range(self) -> tuple[date, date]:
        """With no last day given, the fit ends where a later hold-out begins."""
        first = self.start or date.min
        if self.end is None and self.test_start and self.test_start > first:
            return first, date.fromordinal(self.test_start.toordinal() - 1)
        return first, self.end or date.max


@dataclass(frozen=True)
class Sample:
    """A formula's columns on every row, NaN where missing, and the rows in each range."""

    y: Floats
    x: Floats
    previous: Floats
    """The target a row earlier."""
    price: Floats | None
    """The adjusted close a row earlier, if the target implies a return."""
    in_fit: Bools
    in_test: Bools | None

    @property
    def complete(self) -> Bools:
        return np.isfinite(self.y) & np.isfinite(self.x).all(axis=1)


@dataclass(frozen=True)
class Answer:
    """One fit. A penalty sweep gives several."""

    fit: dict[str, Any]
    coefficients: Table
    beta: Floats
    """The intercept and slopes, zero for what is absent or dependent."""
    test: dict[str, Any] | None

    def predict(self, x: Floats) -> Floats:
        return self.beta[0] + x @ self.beta[1:]


def answer(formula: Formula, sample: Sample, options: Options) -> tuple[list[Answer], Table | None]:
    """A fit for each penalty, and the subsets if they were asked for."""
    rows = sample.in_fit & sample.complete
    y, x = sample.y[rows], sample.x[rows]
    _require_rows(formula, sample, len(y), 3 if options.method != "ols" else len(formula.names) + 1)
    tested = None
    if sample.in_test is not None:
        tested = (
            sample.in_test & sample.complete & (formula.is_change | np.isfinite(sample.previous))
        )
        if not tested.any():
            raise InputError("No complete row is in the hold-out range. Check its dates.")
    subsets = None
    if options.subsets:
        held_out = None if tested is None else (sample.y[tested], sample.x[tested])
        subsets = all_subsets(
            [term.name for term in formula.terms], y, x, formula.intercept, held_out
        )

    about = {
        "formula": formula.canonical,
        "method": options.method,
        "explanatory": not formula.predictive,
    }
    about |= {"errors": options.errors if options.method == "ols" else None, "n": len(y)}
    levels, answers = spurious_check(formula, y, x), []
    for penalty in options.penalty or ("auto",):
        solution = solve(formula, y, x, options, penalty)
        fits = solution.fits
        fit = about | {
            name: float(values[0]) for name, values in statistics(fits, formula.intercept).items()
        }
        fit |= _f_test(solution, formula.intercept, options.errors) | levels
        table: Table = {"term": np.array(formula.names, object)}
        table |= {name: values[0] for name, values in inference(fits).items()}
        beta = np.nan_to_num(np.concatenate([[0.0] * (not formula.intercept), fits.estimate[0]]))
        test = None if tested is None else _hold_out(formula, sample, tested, beta)
        answers.append(Answer(fit, table, beta, test))
    return answers, subsets


def solve(formula: Formula, y: Floats, x: Floats, options: Options, penalty: Penalty) -> Solution:
    estimator = Estimator(options.method, penalty, options.errors, formula.intercept, least_rows=1)
    solution = estimator.solve(RowWindows.whole(y, x), formula.names, _ONE_FIT, 0)
    fits = solution.fits
    if fits.tss[0] == 0:
        raise error_at(
            formula.text,
            0,
            f"{formula.target.name} is constant on these rows, so there is nothing to fit.",
        )
    if options.solver == "gradient":
        known = fits.identified[0, formula.intercept :]
        beta = descend(
            y, x * known, formula.intercept, options.method, np.nan_to_num(fits.penalty[0])
        )
        fits.estimate[0] = np.where(fits.identified[0], beta[1 - formula.intercept :], np.nan)
        fits.residuals[0] = y - beta[0] - x @ beta[1:]
    return solution


def _require_rows(formula: Formula, sample: Sample, n: int, least: int) -> None:
    if n >= least:
        return
    in_range = int(sample.in_fit.sum())
    present = np.isfinite(np.column_stack([sample.y, sample.x])[sample.in_fit]).sum(axis=0)
    scarcest = (formula.target, *formula.terms)[int(present.argmin())]
    message = f"Too few rows: {n} of the {in_range} in range are complete, and this needs {least}. "
    if present.min() < in_range:
        message += f"{scarcest.name} has a value on {present.min()}. "
    at = next((v.at for v in scarcest.variables), 0)
    raise error_at(formula.text, at, f"{message}Widen the dates or use fewer terms.")


def _f_test(solution: Solution, intercept: bool, errors: Errors) -> dict[str, float]:
    """That every slope is zero: by sums of squares, or with robust errors by Wald's form."""
    fits, f = solution.fits, np.nan
    slopes, freedom = fits.parameters[0] - intercept, fits.n[0] - fits.parameters[0]
    rss = fits.residuals[0] @ fits.residuals[0]
    if solution.covariance is not None and slopes and rss:
        if errors == "classical":
            f = max(fits.tss[0] - rss, 0) / slopes / (rss / freedom)
        elif np.isfinite(fits.std_error[fits.identified]).all():
            at = np.flatnonzero(fits.identified[0])[int(intercept) :]
            spread = fits.std_error[0, at]
            t = fits.estimate[0, at] / spread
            f = (
                t
                @ np.linalg.pinv(solution.covariance[0][np.ix_(at, at)] / np.outer(spread, spread))
                @ t
                / slopes
            )
    return {"f": float(f), "f_p": float(special.fdtrc(slopes, freedom, f))}


def _hold_out(formula: Formula, sample: Sample, rows: Bools, beta: Floats) -> dict[str, Any]:
    """One step ahead with frozen coefficients, beside the no-change forecast."""
    actual, forecast = sample.y[rows], beta[0] + sample.x[rows] @ beta[1:]
    naive = np.zeros(len(actual)) if formula.is_change else sample.previous[rows]
    mse, naive_mse = np.mean((actual - forecast) ** 2), np.mean((actual - naive) ** 2)
    with np.errstate(all="ignore"):
        log_error = np.full(1, np.nan)
        match formula.target.node:
            case Call("log", _):
                log_error = forecast - actual
            case Variable("open" | "high" | "low" | "close" | "adj_close"):
                log_error = np.log(forecast / actual)
        if sample.price is not None:
            log_error = as_return(formula, forecast, sample.price[rows]) - as_return(
                formula, actual, sample.price[rows]
            )
        measures = {
            "mse": mse,
            "naive_mse": naive_mse,
            "rmse": np.sqrt(mse),
            "mae": np.abs(actual - forecast).mean(),
            "abs_log_error": np.abs(log_error).mean(),
            "hit_rate": np.mean(np.sign(forecast - naive) == np.sign(actual - naive)),
            "rmse_vs_naive": np.sqrt(mse / naive_mse),
            "oos_r2": 1 - mse / naive_mse,
        }
    return {"n": len(actual)} | {name: float(value) for name, value in measures.items()}
