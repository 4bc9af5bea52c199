-- Sets the newest origins in internal.progress to the temporary `newest_origins`, and drops that.
create or replace temp table counted as
-- Two rows for one key come of a rename, after which nothing counts as done.
with known as (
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
from newest_origins
left join known using (model, spec, ticker);

delete from internal.progress;
insert into internal.progress from counted;
drop table counted;
drop table newest_origins
