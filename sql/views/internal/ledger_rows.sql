-- One row per forecast, void or not, with its bands. Reads internal.forecasts, void_forecasts and bands.
select
    made.ticker, model, made.spec, made.origin, made.horizon, target, mode, run_id, origin_close,
    case when quantity = 'ret' then value end as ret,
    origin_close * exp(ret) as price,
    value + case when quantity = 'ret' then bands.to_lo80 else made.to_lo80 end as lo80,
    value + case when quantity = 'ret' then bands.to_hi80 else made.to_hi80 end as hi80,
    value + case when quantity = 'ret' then bands.to_lo95 else made.to_lo95 end as lo95,
    value + case when quantity = 'ret' then bands.to_hi95 else made.to_hi95 end as hi95,
    case when quantity = 'ret' then stress::double end as stress,
    quantity,
    value,
    case when quantity = 'ret' then bands.spec end as bands_spec,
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
    and live_run = case when mode = 'live' then run_id else 0 end
