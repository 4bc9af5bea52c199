-- Adds to internal.rescales each stretch of three or more bars that differs by one factor between the
-- temporary `replaced` and internal.daily. A bar that is corrected as well takes its neighbours' factor.
insert into internal.rescales
with shifts as (
    select
        ticker,
        date,
        unnest(['price', 'adj_close', 'volume']) as basis,
        unnest([new.close / old.close, new.adj_close / old.adj_close, new.volume / old.volume]) as ratio,
        if(ratio > 0 and isfinite(ratio), ln(greatest(ratio, 1e-300)), null) as shift,
        -- Prices are rounded to a tick and volumes to a share, and a dividend is a small step.
        if(basis = 'adj_close', 5e-4, 0.02) as tolerance
    from replaced old
    join internal.daily new using (ticker, date)
),

moved as (
    from shifts qualify count(*) filter (abs(shift) > tolerance) over (partition by ticker, basis) >= 3
),

smoothed as (
    select *, quantile_disc(shift, 0.5) over near as usual
    from moved
    window near as (partition by ticker, basis order by date rows between 2 preceding and 2 following)
),

steps as (
    select *, abs(usual - lag(usual ignore nulls) over in_order) > tolerance as is_step
    from smoothed
    window in_order as (partition by ticker, basis order by date)
),

stretches as (
    select *, count(*) filter (is_step) over (partition by ticker, basis order by date) as stretch from steps
)

select ticker, basis, min(date), max(date), exp(median(shift)), (select max(run_id) from internal.runs)
from stretches
group by ticker, basis, stretch, tolerance
having abs(median(shift)) > tolerance
    and count(*) filter (abs(shift - usual) <= tolerance / 2) >= greatest(3, 0.6 * count(shift))
