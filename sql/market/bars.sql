-- One row per bar in `daily` from `$since` on, for the `members` that make up the market.
select calendar, date, ret
from internal.daily
where date >= $since and ticker in (select ticker from members where in_market)
