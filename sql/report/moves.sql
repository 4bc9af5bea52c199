-- One row per ticker whose outlook stands: its newest move, and its volatility beside that of a week
-- before. Reads outlook, tickers, scores and bands.
with newest as (
    select ticker, origin as date, last_ret, last_sigmas, volatility
    from outlook
    join tickers using (ticker)
    where model = 'naive' and horizon = $near and ticker not in $others
        and state = 'fresh' and origin between least(last_date, $day) and $day and origin > $day - 15
),

judged as (
    select
        ticker,
        target as date,
        max(case when actual > hi95 then 'above' when actual < lo95 then 'below' else '' end) as broke
    from scores
    semi join (from models where is_current) using (model, spec)
    where model = 'naive' and quantity = 'ret' and horizon = $near and lo95 is not null
        and origin > $day - 30 - 2 * $near and target > $day - 15
    group by all
),

earlier as (
    select ticker, arg_max(volatility, origin) as volatility_before
    from bands
    where horizon = $near and origin between $day - 21 and $day - 7
    group by all
)

select ticker, date, exp(last_ret) - 1 as move, last_sigmas, broke, volatility, volatility_before
from newest
left join judged using (ticker, date)
left join earlier using (ticker)
order by abs(last_sigmas) desc nulls last, abs(last_ret) desc nulls last, ticker
