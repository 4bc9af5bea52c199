-- One row per ticker and day of the charts: its checked close.
-- Reads `chart_tickers` and internal.daily, since `features` would read the whole history.
select series, date - $first as slot, 0 as channel, adj_close
from internal.daily
join chart_tickers using (ticker)
where date between $first and $day
