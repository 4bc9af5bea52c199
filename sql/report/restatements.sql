-- One row per change to stored bars, the newest 2,000. Reads restatements and tickers.
select
    ticker, timezone('UTC', seen_at)::date as seen_on, kind, first_date, date, field,
    old_value, new_value, run_id
from restatements
anti join (from tickers where state = 'unused') using (ticker)
order by run_id desc, ticker, date desc
limit 2000
