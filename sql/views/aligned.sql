-- One row per checked bar, with the market that day and the market as known at the bar's close.
select
    daily.*,
    ret - intraday as overnight,
    case
        when leaves_own_out and ret is not null then (total - ret) / nullif(n - 1, 0)
        else total / nullif(n, 0)
    end as market,
    case
        when leaves_own_out and ret is not null then (known_total - ret) / nullif(known_n - 1, 0)
        else known_total / nullif(known_n, 0)
    end as known_market,
    waiting as market_waiting
from internal.daily
left join internal.market_days using (calendar, date)
