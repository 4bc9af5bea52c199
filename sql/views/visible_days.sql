-- One row per calendar, date and other calendar: the other's newest day that had closed by then.
select
    own.calendar,
    own.date,
    other.calendar as other,
    if(other.closes_at <= own.closes_at, other.date, other.previous_date) as other_date,
    other.closes_at > own.closes_at or other.is_open as due
from internal.calendar_days own
join internal.calendar_days other using (date)
