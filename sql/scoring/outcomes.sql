-- One row per ticker, origin and target that has come due: the log return between the two.
with spans as (
    select distinct ticker, origin, target from internal.forecasts
),

closes as materialized (
    select ticker, date, adj_close
    from internal.daily
    where adj_close is not null and date >= (select min(origin) from spans)
)

select spans.ticker, origin, target, ln(at_target.adj_close / at_origin.adj_close) as actual
from spans
join closes at_origin on at_origin.ticker = spans.ticker and at_origin.date = origin
join closes at_target on at_target.ticker = spans.ticker and at_target.date = target
-- A move that the checks do not believe scores nothing.
anti join (from internal.findings where rule = 'large_move' and action <> 'noted') doubted
    on doubted.ticker = spans.ticker and doubted.date > origin and doubted.date <= target
order by spans.ticker, origin, target
