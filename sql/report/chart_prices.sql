-- One row per ticker and day of the charts: its checked close. Reads features and `chart_tickers`.
select series, date - $first as slot, 0 as channel, adj_close
from features
join chart_tickers using (ticker)
where date between $first and $day
