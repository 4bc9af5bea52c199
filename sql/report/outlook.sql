-- One row per ticker and horizon: its price ranges, withheld unless they start from its newest price.
-- Reads outlook and tickers.
with judged as (
    select
        outlook.*,
        case
            when state <> 'fresh' then state
            when origin > $day then 'dated ahead'
            when origin < last_date then 'behind'
            else 'fresh'
        end as state,
        state = 'fresh' and origin between least(last_date, $day) and $day as stands
    from outlook
    join tickers using (ticker)
    where model = 'naive' and ticker not in $others
)

select
    ticker, state, horizon, origin_close,
    case when stands then target end as target,
    case when stands then lo95 end as lo95,
    case when stands then lo80 end as lo80,
    case when stands then hi80 end as hi80,
    case when stands then hi95 end as hi95,
    case when stands then exp(last_ret) - 1 end as move,
    case when stands then last_sigmas end as last_sigmas,
    case when stands then volatility end as volatility,
    case when stands then stress end as stress,
    origin
from judged
order by horizon, ticker
