-- One row per finding of the checks, the newest 2,000. Reads problems and tickers.
select ticker, date, rule, action, detail
from problems
anti join (from tickers where state = 'unused') using (ticker)
order by date desc, ticker
limit 2000
