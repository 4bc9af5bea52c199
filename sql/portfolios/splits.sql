-- One row per holding of $portfolio, with the signs of a split since its shares were counted, or since
-- $as_of: the splits listed, and the ratio that the prices imply. Reads internal.share_counts and daily.
with bars as (
    select
        ticker, date, counted_on,
        coalesce($as_of::date, counted_on) as since,
        coalesce(close, adj_close) as quoted,
        if(split > 0, split, 1) as listed,
        -- Prices as traded drop at a split, while adjusted ones do not.
        lag(quoted / adj_close) over (partition by ticker order by date) / (quoted / adj_close) as drop
    from internal.daily
    join internal.share_counts using (ticker)
    where portfolio = $portfolio and adj_close > 0
),

-- The closes of several days show a rescale exactly, though one of them has been corrected.
restated as (
    select
        ticker,
        any_value(noted.close / quoted) filter (bars.date = counted_on) as of_that_day,
        median(noted.close / quoted) as usual,
        if(abs(ln(of_that_day / usual)) > 0.18, of_that_day, usual) as restated
    from (select ticker, unnest(closes_then, recursive := true) from internal.share_counts where portfolio = $portfolio) noted
    join bars using (ticker, date)
    group by ticker
),

signs as (
    select
        ticker,
        any_value(since) as since,
        coalesce(product(listed) filter (date > since), 1) as listed,
        coalesce(product(drop) filter (date > since and (listed <> 1 or abs(ln(drop)) > 0.18)), 1) as drops
    from bars
    group by ticker
)

select
    ticker,
    since,
    listed,
    case when $as_of::date is null then coalesce(restated, 1) * drops when listed <> 1 then listed else drops end
from signs
left join restated using (ticker)
