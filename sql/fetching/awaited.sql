-- One row per bar that some tickers wait for: the next few after their newest. One that has missed
-- them all is left to the schedule. Reads `tickers` and `calendar_days`.
with waiting as (
    select
        calendar,
        -- Where a close is really the open, a day is whole only once the next has opened.
        last_date - (close_is_open and not coalesce(next_open_date > last_date, false))::integer
            as whole_until,
        due_after,
        epoch(tried_at) as tried_at,
        list(ticker order by ticker) as tickers
    from internal.tickers
    where state not in ('unused', 'retired') and source_calendar is not null
    group by all
),

trading_days as (from internal.calendar_days where is_open)

select
    tickers,
    tried_at,
    day.closes_at + due_after as due_at,
    -- A currency's Friday has its closing price only on Monday, but its trading ends on Friday.
    least(following.closes_at, epoch(following.date + 1)::bigint) as next_close
from waiting
join internal.calendar_days newest on newest.calendar = waiting.calendar and newest.date = whole_until
join trading_days day
    on day.calendar = waiting.calendar and day.day_number - newest.day_number between 1 and $bars
join trading_days following
    on following.calendar = waiting.calendar and following.day_number = day.day_number + 1
