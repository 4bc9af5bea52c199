-- Gives tickers the calendars that were chosen. One whose calendar changes is checked again whole.
update internal.tickers set
    dirty_from = if(tickers.calendar = new.calendar, dirty_from, least(dirty_from, first_date)),
    calendar = new.calendar,
    dated_by_source = source_calendar
from (select unnest($tickers::varchar[]) as ticker, unnest($calendars::varchar[]) as calendar) new
where tickers.ticker = new.ticker
