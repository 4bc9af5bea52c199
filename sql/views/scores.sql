-- One row per forecast that has come due, beside what happened.
with due as (
    select forecasts.*, coalesce(rebased.actual, outcomes.actual) as actual
    from main.forecasts
    join internal.outcomes using (ticker, quantity, origin, target)
    left join internal.rebased_outcomes rebased using (ticker, quantity, origin, target, run_id)
)

select
    ticker, model, spec, origin, horizon, target, mode, run_id, origin_close, ret, price,
    lo80, hi80, lo95, hi95, stress, actual,
    actual - value as error,
    abs(actual - ret) as abs_log_error,
    hi80 - lo80 + 10 * greatest(lo80 - actual, actual - hi80, 0) as winkler80,
    hi95 - lo95 + 40 * greatest(lo95 - actual, actual - hi95, 0) as winkler95,
    quantity, value, bands_spec
from due
