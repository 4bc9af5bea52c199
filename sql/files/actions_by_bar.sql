-- One row per bar of file_bars that takes dividends or splits: its own, and those of the rows
-- without a close just before it. The date is null for actions after a ticker's last bar.
with actions as (
    select ticker, date, sum(distinct dividend) as dividend, max(split) as split
    from temp.file_bars
    where coalesce(dividend, split) is not null
    group by ticker, date
),

priced as (
    select ticker, date from temp.file_bars where coalesce(close, adj_close) is not null
)

select
    actions.ticker,
    priced.date,
    sum(dividend) as dividend,
    product(split) as split,
    count(*) as actions
from actions asof left join priced
    on actions.ticker = priced.ticker and actions.date <= priced.date
group by all
