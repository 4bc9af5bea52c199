-- One row per row of the scoreboard, with its error measures. Ticker NULL pools the tickers.
with totals as materialized (
    select
        ticker, model, spec, horizon, mode,
        count(*) as n,
        sum(error * error) as squared,
        sum(actual * actual) as naive_squared,
        sum(abs(error)) as absolute,
        count(*) filter (ret * actual > 0) as hits,
        count(*) filter (ret <> 0) as calls,
        count(*) filter (actual between lo80 and hi80) as in80,
        count(*) filter (actual between lo95 and hi95) as in95,
        count(lo95) as banded,
        sum(winkler80) filter (lo95 is not null) as winkler80,
        sum(winkler95) filter (lo95 is not null) as winkler95
    from main.scores
    semi join (from internal.specs where is_current) using (model, spec)
    where list_contains($horizons, horizon)
    group by all
)

select
    row_number() over (order by ticker nulls last, model, horizon, mode) - 1 as id,
    ticker, model, spec, horizon, mode,
    sum(n)::bigint as n,
    sum(squared) / sum(n) as mse,
    sum(naive_squared) / sum(n) as naive_mse,
    sum(absolute) / sum(n) as mae,
    sum(hits) / nullif(sum(calls), 0) as hit_rate,
    sum(in80) / nullif(sum(banded), 0) as cover80,
    sum(in95) / nullif(sum(banded), 0) as cover95,
    sum(winkler80) / sum(banded) as winkler80,
    sum(winkler95) / sum(banded) as winkler95
from totals
group by model, spec, horizon, mode, rollup (ticker)
