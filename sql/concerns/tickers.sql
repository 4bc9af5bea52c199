-- One row per ticker that is held, not fetched or stale. Reads tickers.
select ticker, state, reason, coalesce(remedy, '')
from main.tickers
where state in ('held', 'not fetched', 'stale')
