-- One row per ticker whose bars have changed. Reads internal.tickers, bars and daily.
-- Bars are checked from `since`. Findings count from `trusted_from`, when the checks have seen as
-- many earlier bars as they ever look at, and are stored from `dirty_from`.
with earlier as (
    select ticker, max(date, 65) as newest_first
    from internal.bars
    join internal.tickers using (ticker)
    where date < dirty_from and close > 0 and adj_close > 0
    group by all
),

-- A split that comes or goes can explain a jump anywhere in the history.
split_changed as (
    select ticker
    from (select ticker, date, split from internal.bars union all select ticker, date, split from internal.daily)
    join internal.tickers using (ticker)
    where date >= dirty_from and split is not null
)

select
    ticker, calendar, first_date, last_date, close_is_open, next_open, next_open_date,
    coalesce(newest_first[65], first_date) as since,
    if(newest_first[65] is null, first_date, newest_first[25]) as trusted_from,
    case
        when newest_first is null then least(first_date, dirty_from)
        -- A new opening price is also the close of the bar before.
        when close_is_open then newest_first[1]
        else dirty_from
    end as dirty_from
from internal.tickers
left join (from earlier anti join split_changed using (ticker)) using (ticker)
where tickers.dirty_from is not null
