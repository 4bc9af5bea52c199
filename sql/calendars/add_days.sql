-- Stores the arrays in `days` as one calendar's rows of internal.calendar_days.
insert into internal.calendar_days by name
select
    ? as calendar,
    date '1970-01-01' + day::integer as date,
    is_open,
    count(*) filter (is_open) over (order by day) as day_number,
    max(date) filter (is_open) over (order by day rows unbounded preceding exclude current row) as previous_date,
    closes_at,
    earliest_close
from days
