-- One row per term of each fit in fit_history.
select
    ticker, model, spec, origin, position, term,
    estimate, std_error, t, p, ci_low, ci_high, identified
from internal.coefficients
