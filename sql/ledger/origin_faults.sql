-- One row per row of `origins` (ticker, origin, run_id, origin_close), with the fault, if any, that voids
-- what that run made from that bar. Reads internal.daily, bars, superseded and restatements.
with
-- The bar as it stood when the forecast was made, if another has since taken its place.
replaced as (
    select
        origins.ticker, origin, origins.run_id,
        arg_min(superseded.adj_close, replaced_at) as old_close,
        min(replaced_at) as replaced_at
    from origins
    join internal.runs using (run_id)
    join internal.superseded
        on superseded.ticker = origins.ticker and date = origin and replaced_at > started_at
    group by all
),

-- A corrected bar is in no rescale's run, so it takes the factor of the bar before it.
rescales as (
    select replaced.ticker, origin, replaced.run_id, arg_max(adj_factor, rescale.first_date) as factor
    from replaced
    join internal.tickers using (ticker)
    join internal.calendar_days days on days.calendar = tickers.calendar and days.date = origin
    join internal.restatements rescale
        on rescale.ticker = replaced.ticker and kind = 'rescale' and seen_at >= replaced_at
        and rescale.first_date <= origin and rescale.date >= previous_date
    group by replaced.ticker, origin, replaced.run_id, seen_at
),

rescaled as (
    select ticker, origin, run_id, product(factor) as factor from rescales group by all
)

select
    origins.*,
    bars.adj_close / old_close / coalesce(factor, 1) - 1 as correction,
    case
        when daily.date is null then 'its origin bar is gone'
        when daily.adj_close is null then 'the checks have left its origin bar out'
        when abs(correction) > $limit
            and abs(bars.adj_close / old_close - 1) > $limit
            and abs(daily.adj_close / origin_close - 1) > $limit
            then format('its origin close has been corrected by {:+.1f}%', 100 * correction)
    end as fault
from origins
left join replaced using (ticker, origin, run_id)
left join rescaled using (ticker, origin, run_id)
left join internal.daily on daily.ticker = origins.ticker and daily.date = origins.origin
left join internal.bars on bars.ticker = origins.ticker and bars.date = origins.origin
