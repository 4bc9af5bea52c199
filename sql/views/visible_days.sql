-- One row per calendar, date and other calendar: the other's newest day that had closed by then.
select
    own.calendar,
    own.date,
    other.calendar as other,
    if(other.closes_at <= own.closes_at, other.date, other.previous_date) as other_date,
    if(other.closes_at <= own.closes_at, other.previous_date, before.previous_date) as other_previous_date,
    other.closes_at > own.closes_at or other.is_open as due
from internal.calendar_days own
join internal.calendar_days other using (date)
left join internal.calendar_days before
    on before.calendar = other.calendar and before.date = other.previous_date
