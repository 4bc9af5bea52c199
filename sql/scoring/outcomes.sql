-- One row per ticker, origin and target that has come due: the log return between the two.
with spans as materialized (
    select distinct ticker, origin, target from internal.forecasts
),

closes as materialized (
    select ticker, date, adj_close
    from internal.daily
    where date >= (select min(origin) from spans)
),

-- With inner joins the planner may pair each ticker's closes with one another first.
moves as materialized (
    select spans.ticker, origin, target, ln(at_target.adj_close / at_origin.adj_close) as actual
    from spans
    left join closes at_origin on at_origin.ticker = spans.ticker and at_origin.date = origin
    left join closes at_target on at_target.ticker = spans.ticker and at_target.date = target
)

select ticker, origin, target, actual
from moves
-- A move that the checks do not believe scores nothing.
anti join (from internal.findings where doubts_move) doubted
    on doubted.ticker = moves.ticker and doubted.date > origin and doubted.date <= target
where actual is not null
order by ticker, origin, target
