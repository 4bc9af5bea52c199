-- One row per day of one calendar in `calendar_days`, oldest first.
select (date - date '1970-01-01')::bigint as days, is_open, closes_at, earliest_close
from internal.calendar_days
where calendar = ?
order by date
