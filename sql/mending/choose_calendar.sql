-- Sets some tickers' calendar in internal.tickers, and has those whose calendar moved checked again.
update internal.tickers
set chosen_calendar = $calendar, calendar = null, dirty_from = least(dirty_from, first_date)
where ticker in (select unnest($tickers::varchar[])) and chosen_calendar is distinct from $calendar
