-- One row per holding of $portfolio, with the signs of a split since its shares were counted, or since
-- $as_of: the splits listed, and the ratio that the prices imply. Reads internal.share_counts and daily.
with bars as (
    select
        ticker, date, counted_on, close_then,
        coalesce($as_of::date, counted_on) as since,
        coalesce(close, adj_close) as quoted,
        if(split > 0, split, 1) as listed,
        -- Prices as traded drop at a split, while adjusted ones do not.
        lag(quoted / adj_close) over (partition by ticker order by date) / (quoted / adj_close) as drop
    from internal.daily
    join internal.share_counts using (ticker)
    where portfolio = $portfolio and adj_close > 0
),

signs as (
    select
        ticker,
        any_value(since) as since,
        coalesce(product(listed) filter (date > since), 1) as listed,
        coalesce(product(drop) filter (date > since and (listed <> 1 or abs(ln(drop)) > 0.18)), 1) as drops,
        coalesce(any_value(close_then / quoted) filter (date = counted_on), 1) as restated
    from bars
    group by ticker
)

select
    ticker,
    since,
    listed,
    case when $as_of::date is null then restated * drops when listed <> 1 then listed else drops end
from signs
