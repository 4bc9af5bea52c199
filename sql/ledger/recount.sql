-- Sets the newest origins in internal.progress from internal.fits and internal.forecasts, after rows
-- have gone from those.
create or replace temp table counted as
with newest as (
    select model, spec, ticker, max(origin) filter (is_fit) as newest_fit,
        max(origin) filter (not is_fit) as newest_forecast
    from (
        select model, spec, ticker, origin, true as is_fit from internal.fits
        union all
        select model, spec, ticker, origin, false from internal.forecasts
    )
    group by all
),

-- Two rows for one key come of a rename, after which nothing counts as done.
known as (
    select
        model, spec, ticker,
        if(count(*) = 1, min(done_from), null) as done_from,
        if(count(*) = 1, min(done_to), null) as done_to,
        min(horizons) as horizons,
        min(stale_from) as stale_from
    from internal.progress
    group by model, spec, ticker
)

select model, spec, ticker, newest_fit, newest_forecast, done_from, done_to, horizons, stale_from
from newest
left join known using (model, spec, ticker);

delete from internal.progress;
insert into internal.progress from counted;
drop table counted
