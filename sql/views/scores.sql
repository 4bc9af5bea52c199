-- One row per forecast that has come due, beside what happened.
with due as (
    select forecast.*, ln(at_target.adj_close / at_origin.adj_close) as actual
    from main.forecasts forecast
    join internal.daily at_origin
        on at_origin.ticker = forecast.ticker and at_origin.date = forecast.origin
    join internal.daily at_target
        on at_target.ticker = forecast.ticker and at_target.date = forecast.target
    -- A move that the checks do not believe scores nothing.
    anti join (from internal.findings where rule = 'large_move' and action <> 'noted') doubted
        on doubted.ticker = forecast.ticker
        and doubted.date > forecast.origin
        and doubted.date <= forecast.target
    where at_origin.adj_close is not null and at_target.adj_close is not null
)

select
    ticker, model, spec, origin, horizon, target, mode, run_id, origin_close, ret, price,
    lo80, hi80, lo95, hi95, stress, actual,
    actual - ret as error,
    abs(actual - ret) as abs_log_error,
    hi80 - lo80 + 10 * greatest(lo80 - actual, actual - hi80, 0) as winkler80,
    hi95 - lo95 + 40 * greatest(lo95 - actual, actual - hi95, 0) as winkler95
from due
