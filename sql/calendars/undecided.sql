-- One row per ticker whose calendar must be chosen, or chosen again. Reads internal.tickers, bars
-- and calendar_days. New bars that follow on, on the calendar's own days, cannot change the choice.
with recent as (
    select
        ticker,
        count(*) filter (date >= dirty_from) as new_bars,
        count(*) filter (date >= dirty_from and not is_open) as while_shut,
        max(day_number) - max(day_number) filter (date < dirty_from) as days_passed
    from internal.bars
    join internal.tickers using (ticker)
    join internal.calendar_days using (calendar, date)
    where date >= dirty_from - 14
    group by all
)

select ticker, chosen_calendar, source_calendar, close_is_open
from internal.tickers
left join recent using (ticker)
where first_date is not null and (
    calendar is null
    or source_calendar is distinct from dated_by_source
    or (dirty_from is not null and (dirty_from < last_date - 14 or while_shut > 0 or days_passed is distinct from new_bars))
)
order by ticker
