-- One row per calendar and date of `market_bars`, with the sum of their returns. It counts in units
-- of 1e-15, since whole numbers add up the same in any order.
select
    calendar,
    date,
    coalesce(sum(round(ret * 1e15)::bigint), 0)::bigint as total,
    count(ret)::integer as n,
    count(*)::integer as bars
from market_bars
group by all
