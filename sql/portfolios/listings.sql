-- One row per ticker that has prices and a calendar. Reads internal.tickers.
select ticker, calendar, currency, state, last_date
from internal.tickers
where last_date is not null and calendar is not null
