-- One row per holding in $tickers and $shares, as internal.share_counts is to keep it. A new count is
-- dated by its newest bar that no hold doubts. Reads internal.share_counts, daily and findings.
with given as (
    select unnest($tickers::varchar[]) as ticker, unnest($shares::double[]) as shares
),

newest as (
    select
        ticker,
        max(daily.date) as date,
        arg_max({'date': daily.date, 'close': coalesce(close, adj_close)}, daily.date, 5) as closes
    from internal.daily
    semi join given using (ticker)
    anti join (from internal.findings where action = 'held') holds
        on holds.ticker = daily.ticker and holds.date <= daily.date
    where adj_close > 0
    group by all
)

select
    $portfolio as portfolio,
    ticker,
    shares,
    coalesce(counted_on, newest.date) as counted_on,
    coalesce(closes_then, newest.closes) as closes_then
from given
join newest using (ticker)
left join (from internal.share_counts where portfolio = $portfolio) using (ticker, shares)
