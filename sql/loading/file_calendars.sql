-- Gives the tickers in `spans` their file's calendar, for as long as the settings give it one.
update internal.tickers
set chosen_calendar = chosen.calendar, calendar = null, dirty_from = least(dirty_from, tickers.first_date)
from (
    select ticker, max(now.calendar) as calendar
    from spans
    join (select unnest($files::varchar[]) as file, unnest($calendars::varchar[]) as calendar) now using (file)
    left join internal.loaded_files before on before.path = file
    where coalesce(now.calendar, before.calendar) is not null
    group by all
) chosen
where tickers.ticker = chosen.ticker and chosen_calendar is distinct from chosen.calendar
