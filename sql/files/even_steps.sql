-- One row per ticker of file_bars whose bars lie evenly, and more than five days apart.
-- A rarely traded stock has long gaps too, but uneven ones.
with priced as (
    select distinct ticker, date from temp.file_bars where coalesce(close, adj_close) is not null
),

steps as (
    select ticker, date - lag(date) over (partition by ticker order by date) as days from priced
)

select ticker, median(days) as usual_days, count(days) as step_count
from steps
group by ticker
having count(days) > 1 and quantile_cont(days, 0.2) > 4 and median(days) > 5
    and mad(days) <= 0.1 * median(days)
order by step_count desc, ticker
