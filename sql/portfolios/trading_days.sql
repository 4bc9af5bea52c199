-- One row per trading day of a calendar, counted from 1970. Reads internal.calendar_days.
select date - date '1970-01-01' as day, closes_at
from internal.calendar_days
where calendar = ? and is_open
order by day
