-- One row per bar in `scope`, on the newest bar's basis, beside the bar before it.
with linked as (
    select
        ticker, date, calendar, day_number, is_open, closes_at, dividend, split,
        open * price_link as open,
        high * price_link as high,
        low * price_link as low,
        if(close > 0 and adj_close > 0, close * price_link, null) as close,
        if(close > 0 and adj_close > 0, adj_close * adj_link, null) as adj_close,
        if(volume >= 0, volume * volume_link, null) as volume,
        date = last_date as is_last
    from internal.bars
    join scope using (ticker)
    join internal.calendar_days using (calendar, date)
    where date >= since
)

select
    *,
    row_number() over bars as position,
    day_number - is_open::integer - lag(day_number) over bars as days_missing,
    ln(adj_close / lag(adj_close ignore nulls) over bars) as jump,
    ln(close / lag(close ignore nulls) over bars) as close_jump,
    coalesce(volume, 0) in (0, lag(volume) over bars) as no_new_volume
from linked
window bars as (partition by ticker order by date)
