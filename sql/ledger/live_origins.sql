-- One row per ticker whose newest bar can still give a live forecast at the moment $now, in seconds.
-- Reads internal.tickers and calendar_days. A stored close shows that its time has passed, whatever
-- the clock says; and a clock that is well behind a ticker's own close vouches for nothing.
with newest as (
    select ticker, calendar, last_date, day_number, earliest_close
    from internal.tickers
    join internal.calendar_days using (calendar)
    where date = last_date
)

select ticker, last_date as origin
from newest
join internal.calendar_days following
    on following.calendar = newest.calendar and is_open and following.day_number = newest.day_number + 1
where following.earliest_close > greatest($now, (select max(earliest_close) from newest))
    and $now > newest.earliest_close - 86400
