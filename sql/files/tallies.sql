-- One row per ticker of file_bars. A row counts as a bar if it has a close or an adjusted close.
-- The caller gives the table's first date, and the days from that to its last.
select
    ticker,
    count(*) as rows,
    count(day) as priced,
    -- A bit per day finds repeats three times as fast as grouping by ticker and day.
    coalesce(bit_count(bitstring_agg((day - date '{first}')::integer, 0, {days})), 0) as days,
    min(day) as first,
    max(day) as last,
    count(close) as closes,
    count(adj_close) as adjusted,
    count_if(close < 0) as negative
from (select *, if(close is null and adj_close is null, null, date) as day from temp.file_bars)
group by ticker
order by ticker
