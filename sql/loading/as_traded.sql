-- One row per `incoming` as-traded bar, with its close adjusted for later splits and dividends.
-- The stored bars on either side come along: its actions must reach the earlier history, and the
-- later history's actions must reach it. They have no `file`.
with around as (
    select bars.*, first, last
    from internal.bars
    join (select ticker, min(date) as first, max(date) as last from incoming group by all) using (ticker)
    where close > 0 and adj_close > 0 and not $alone
    qualify date = max(date) filter (date <= first) over (partition by ticker)
        or date = min(date) filter (date >= last) over (partition by ticker)
),

extended as (
    from incoming
    union all by name
    select ticker, date, open, high, low, close, adj_close, volume, dividend, split
    from around
    where date not between first and last
),

steps as (
    select
        *,
        lag(if(close > 0, close, null) ignore nulls) over (partition by ticker order by date) as before,
        -- A split counts only where the prices show it: some files list splits already applied.
        case when split > 0 and close > 0 then
            if(abs(ln(close * split / before)) < abs(ln(close / before)), split, 1)
        else 1 end as shares,
        if(dividend > 0 and dividend * shares < before, 1 - dividend * shares / before, 1) as kept
    from extended
)

select
    ticker, date, open, high, low, close,
    close * exp(coalesce(sum(ln(kept / shares)) over later, 0)) * coalesce(since, 1) as adj_close,
    volume, dividend, split, file
from steps
left join (select ticker, adj_close / close as since from around where date >= last) using (ticker)
window later as (partition by ticker order by date desc rows between unbounded preceding and 1 preceding)
