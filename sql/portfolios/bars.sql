-- One row per bar of $tickers: its price unless a hold doubts it, and its beta over the 250 bars
-- before. The bar's own day is left out, as the market may close later. Reads internal.aligned and findings.
-- The price is the adjusted close, scaled to end at the newest close, which is what a share is worth.
select
    ticker, date, epoch(date) + close_time as closes_at, ret, intraday, hl_range, rel_volume,
    if(date >= held_from, null, adj_close) * coalesce(
        arg_max(close / adj_close, date) filter (held_from is null or date < held_from) over (partition by ticker), 1
    ) as price,
    if(regr_count(ret, market) over year >= 20, regr_slope(ret, market) over year, null) as beta
from internal.aligned
left join (
    select ticker, min(date) as held_from from internal.findings where action = 'held' group by all
) using (ticker)
where ticker in (select unnest($tickers::varchar[]))
window year as (partition by ticker order by date rows between 250 preceding and 1 preceding)
