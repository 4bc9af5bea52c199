-- One row per bar of `daily`, with that day's market from `market_days` and `market_members`.
with by_date as (
    select date, sum(total) / 1e15 as total, sum(n) as n from internal.market_days group by all
)

select
    daily.*,
    ret - intraday as overnight,
    case
        when left_out and ret is not null then (total - ret) / nullif(n - 1, 0)
        else total / nullif(n, 0)
    end as market
from internal.daily
left join by_date using (date)
left join (select ticker, left_out from internal.market_members) using (ticker)
