-- One row per calendar and date from `$since` on: the sum of the returns in `daily` of the market's
-- `members`. It counts in units of 1e-15, since whole numbers add up the same in any order.
create temp table sums as
select
    calendar,
    date,
    coalesce(sum(round(ret * 1e15)::bigint), 0)::bigint as total,
    count(ret)::integer as n,
    count(*)::integer as bars
from internal.daily
where date >= $since and ticker in (select ticker from members where in_market)
group by all
