-- One row per ticker and date: the bar as it was known at a moment, as in prices_as_of(now()).
with versions as (
    select * exclude (price_link, adj_link, volume_link), 'infinity'::timestamptz as replaced_at
    from internal.bars
    union all by name
    from internal.superseded
),

known as (
    from versions where stored_at <= moment::timestamptz and moment::timestamptz < replaced_at
    -- Before a rename, both names may have held the day.
    qualify row_number() over (partition by ticker, date order by replaced_at desc) = 1
),

rescaled_since as (
    select
        known.ticker,
        known.date,
        product(price_factor) as price,
        product(adj_factor) as adj,
        product(volume_factor) as shares
    from known
    join internal.restatements rescale
        on rescale.ticker = known.ticker
        and known.date between rescale.first_date and rescale.date
        and seen_at < replaced_at
    where kind = 'rescale' and seen_at > moment::timestamptz
    group by known.ticker, known.date
)

select
    ticker,
    date,
    open / coalesce(price, 1) as open,
    high / coalesce(price, 1) as high,
    low / coalesce(price, 1) as low,
    close / coalesce(price, 1) as close,
    adj_close / coalesce(adj, 1) as adj_close,
    volume / coalesce(shares, 1) as volume,
    dividend / coalesce(price, 1) as dividend,
    split
from known
left join rescaled_since using (ticker, date)
