-- One row per backtest row of internal.bands from the day $since on, for the tickers in $tickers.
select series, origin - date '1970-01-01' as day, horizon
from internal.bands
join (select unnest($tickers::varchar[]) as ticker, unnest(range(len($tickers))) as series) using (ticker)
where live_run = 0 and origin >= $since
