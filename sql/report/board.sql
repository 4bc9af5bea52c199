-- One row per quantity, mode, horizon and model, over all tickers. Reads scoreboard.
with singles as (
    select quantity, model, mode, list(distinct ticker) as better_on
    from scoreboard
    where verdict = 'better' and ticker is not null and ticker not in $others
    group by all
)

select
    quantity, mode, horizon, model, verdict, days, p, rmse_vs_naive, ratio_low, ratio_high, cover95,
    coalesce(better_on, []) as better_on
from scoreboard
left join singles using (quantity, model, mode)
where ticker is null
order by quantity <> 'ret', quantity, mode desc, horizon, rmse_vs_naive, model
