-- One row per ticker: the days in `bars` that `incoming` spans and does not have, oldest first.
with spans as (select ticker, min(date) as first, max(date) as last from incoming group by all)

select ticker, list(date order by date) as days
from internal.bars
join spans using (ticker)
anti join incoming using (ticker, date)
where date between first and last
group by all
