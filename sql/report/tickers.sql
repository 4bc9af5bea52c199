-- One row per modelled ticker that has bars. Reads tickers.
select ticker, state, coalesce(reason, '') as reason, coalesce(currency, '') as currency, last_date
from tickers
where ticker not in $others and last_date is not null
order by ticker
