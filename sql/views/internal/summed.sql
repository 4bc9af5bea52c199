-- One row per bar of `daily`, with that day's sums from `market_days`, and `market_members`' left_out.
with by_date as (
    select date, sum(total) as total, sum(n) as n from internal.market_days group by all
)

select daily.*, total, n, left_out
from internal.daily
left join by_date using (date)
left join (select ticker, left_out from internal.market_members) using (ticker)
