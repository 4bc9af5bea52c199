-- Adds to internal.breaches each forecast of the return for $day, and on which side it broke its 95% band.
-- Reads internal.forecasts, outcomes and bands.
insert into internal.breaches
with made as (
    select ticker, model, origin, horizon, target, mode, value, if(mode = 'live', run_id, 0) as live_run
    from internal.forecasts
    semi join (from numbered_specs where quantity = 'ret') using (model, spec)
    where target = $day
)

select ticker, target, model, horizon, mode, actual > value + to_hi95, actual < value + to_lo95
from made
join (from internal.outcomes where quantity = 'ret' and target = $day) using (ticker, origin, target)
join (from internal.bands where origin >= $earliest and to_lo95 is not null)
    using (ticker, origin, horizon, live_run)
