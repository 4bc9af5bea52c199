-- One row per bar, on the newest bar's basis, beside the bar before it.
-- Reads `scope`, internal.bars and calendar_days.
with linked as not materialized (
    select
        ticker, date, calendar, day_number, is_open, closes_at, dividend, split, close_is_open,
        open * price_link as open,
        high * price_link as high,
        low * price_link as low,
        if(bars.close > 0 and bars.adj_close > 0, bars.close * price_link, null) as close,
        if(bars.close > 0 and bars.adj_close > 0, bars.adj_close * adj_link, null) as adj_close,
        if(volume >= 0, volume * volume_link, null) as volume,
        dividend * price_link as linked_dividend
    from internal.bars
    join scope using (ticker)
    join internal.calendar_days using (calendar, date)
    where date >= since
),

-- Where the source's close is the day's open, the true close is the next trading day's open.
opens as (
    select ticker, date, day_number, if(open > 0, open, close) as price from linked where close_is_open
    union all
    select ticker, date, day_number, next_open
    from scope
    join internal.calendar_days using (calendar)
    where close_is_open and date = next_open_date and date > last_date and next_open > 0
),

true_closes as (
    select ticker, date, if(lead(day_number) over bars <= day_number + 1, lead(price) over bars, null) as true_close
    from opens
    window bars as (partition by ticker order by date)
    qualify lead(date) over bars is not null
),

closed as (
    from linked where not close_is_open
    union all
    select linked.* replace (
        if(high >= low, greatest(high, true_close), high) as high,
        if(high >= low, least(low, true_close), low) as low,
        true_close as close,
        true_close as adj_close
    )
    from linked
    join true_closes using (ticker, date)
    where close_is_open
)

select
    * exclude (linked_dividend),
    row_number() over bars as position,
    lead(date) over bars is null as is_last,
    lead(adj_close) over bars as adj_close_after,
    lag(date) over bars as date_before,
    lag(adj_close) over bars as adj_close_before,
    day_number - is_open::integer - lag(day_number) over bars as days_missing,
    ln(adj_close / lag(adj_close ignore nulls) over bars) as jump,
    ln(close / lag(close ignore nulls) over bars) as close_jump,
    -- What the adjusted close adds to the close's own move, and the dividend over the close before.
    jump - close_jump as adjustment,
    linked_dividend * exp(close_jump) / close as dividend_yield,
    coalesce(volume, 0) in (0, lag(volume) over bars) as no_new_volume
from closed
window bars as (partition by ticker order by date)
