-- One row per ticker, with how its data stood at the last update.
select ticker, calendar, currency, first_date, last_date, state, reason, remedy
from internal.tickers
where first_date is not null or not retired  -- or else it was removed whole
