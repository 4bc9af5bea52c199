-- Adds to internal.breaches who closed outside the return's 95% band on $day.
-- Reads internal.forecasts, outcomes and bands.
insert into internal.breaches
with made as (
    select ticker, model, origin, horizon, target, mode, value, if(mode = 'live', run_id, 0) as live_run
    from internal.forecasts
    semi join (from numbered_specs where quantity = 'ret') using (model, spec)
    where target = $day
)

select
    target, model, horizon, mode,
    count(*),
    list(ticker order by ticker) filter (actual > value + to_hi95),
    list(ticker order by ticker) filter (actual < value + to_lo95)
from made
join (from internal.outcomes where quantity = 'ret' and target = $day) using (ticker, origin, target)
join (from internal.bands where origin >= $earliest and to_lo95 is not null)
    using (ticker, origin, horizon, live_run)
group by target, model, horizon, mode
