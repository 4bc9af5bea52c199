-- At most one row: the ticker and day of file_bars whose repeated bars disagree most.
select
    ticker,
    date,
    count(distinct (open, high, low, close, adj_close, volume)) as versions,
    [min(close), max(close)] as closes,
    [min(adj_close), max(adj_close)] as adjusted
from temp.file_bars
where coalesce(close, adj_close) is not null
group by ticker, date
having versions > 2 or closes[1] < closes[2] or adjusted[1] < adjusted[2]
order by versions desc, date, ticker
limit 1
