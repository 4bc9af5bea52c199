-- One row per forecast, void or not, with its bands. Reads internal.forecasts, void_forecasts and bands.
select
    made.ticker, model, made.spec, made.origin, made.horizon, target, mode, run_id, origin_close,
    if(quantity = 'ret', value, null) as ret,
    origin_close * exp(ret) as price,
    value + if(quantity = 'ret', bands.to_lo80, made.to_lo80) as lo80,
    value + if(quantity = 'ret', bands.to_hi80, made.to_hi80) as hi80,
    value + if(quantity = 'ret', bands.to_lo95, made.to_lo95) as lo95,
    value + if(quantity = 'ret', bands.to_hi95, made.to_hi95) as hi95,
    if(quantity = 'ret', stress::double, null) as stress,
    quantity,
    value,
    if(quantity = 'ret', bands.spec, null) as bands_spec,
    volatility,
    spread_before,
    reason
from (
    select *, null::varchar as reason from internal.forecasts
    union all
    select * from internal.void_forecasts
) made
left join internal.bands
    on bands.ticker = made.ticker and bands.origin = made.origin and bands.horizon = made.horizon
    and live_run = if(mode = 'live', run_id, 0)
