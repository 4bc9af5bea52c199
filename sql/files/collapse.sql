-- Leaves in file_bars the fullest of each ticker's bars of a day, and every row without a close.
create or replace temp table file_bars as
select * replace (max(dividend) over day as dividend, max(split) over day as split)
from temp.file_bars
window day as (partition by ticker, date, coalesce(close, adj_close) is null)
qualify coalesce(close, adj_close) is null or 1 = row_number() over (
    day order by close is null, adj_close is null, volume desc nulls last, open, high, low
)
