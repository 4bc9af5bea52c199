-- One row per live forecast from a bar in internal.changes or after it, void or not, with the reason
-- that it is void now. Reads internal.forecasts, void_forecasts, and ledger/origin_faults.
with changed as (
    select ticker, min(since) as since from internal.changes where input = 'bars' group by ticker
),

live as materialized (
    select * from (
        select rowid as place, false as was_void, ticker, model, spec, origin, horizon, run_id, origin_close
        from internal.forecasts
        where mode = 'live' and origin >= $since
        union all
        select rowid, true, ticker, model, spec, origin, horizon, run_id, origin_close
        from internal.void_forecasts
    )
    join changed using (ticker)
    where origin >= since
),

origins as materialized (
    select distinct ticker, origin, run_id, origin_close from live
),

judged as (
{faults}
)

select
    place, was_void, ticker, model, spec, origin, horizon,
    coalesce(fault, case when 1 < row_number() over (
        partition by ticker, model, spec, origin, horizon
        order by fault is not null, run_id, was_void, place
    ) then 'an earlier live forecast from the same bar stands' end) as reason
from live
join judged using (ticker, origin, run_id, origin_close)
