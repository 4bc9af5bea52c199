-- One row per `incoming` as-traded bar, with its close adjusted for later splits and dividends.
with steps as (
    select
        *,
        lag(if(close > 0, close, null) ignore nulls) over (partition by ticker order by date) as before,
        -- A split counts only where the prices show it: some files list splits already applied.
        case when split > 0 and close > 0 then
            if(abs(ln(close * split / before)) < abs(ln(close / before)), split, 1)
        else 1 end as shares,
        if(dividend > 0 and dividend * shares < before, 1 - dividend * shares / before, 1) as kept
    from incoming
)

select
    ticker, date, open, high, low, close,
    close * exp(coalesce(sum(ln(kept / shares)) over later, 0)) as adj_close,
    volume, dividend, split
from steps
window later as (partition by ticker order by date desc rows between unbounded preceding and 1 preceding)
