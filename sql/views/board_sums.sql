-- One row per row of the scoreboard, with the sums that its Diebold–Mariano test needs.
-- `loss` is the squared error less naive's. Pooled rows add it up by date first, because tickers
-- move together; `earlier` adds the losses whose horizons overlap a day's own.
with scored as materialized (
    select
        ticker, model, spec, horizon, mode, origin,
        1 as n,
        error * error as squared,
        actual * actual as naive_squared,
        abs(error) as absolute,
        if(ret <> 0, (sign(ret) = sign(actual))::integer, null) as hits,
        (ret <> 0)::integer as calls,
        (actual between lo80 and hi80)::integer as in80,
        (actual between lo95 and hi95)::integer as in95,
        (lo95 is not null)::integer as banded,
        winkler80,
        winkler95
    from main.scores
    semi join (from internal.specs where is_current) using (model, spec)
),

by_date as (
    from scored
    union all by name
    select model, spec, horizon, mode, origin, sum(columns(* exclude (ticker, model, spec, horizon, mode, origin)))
    from scored
    group by model, spec, horizon, mode, origin
),

overlapped as (
    select
        *,
        squared - naive_squared as loss,
        coalesce(sum(squared - naive_squared) over overlap, 0) as earlier,
        count(*) over overlap as earlier_days
    from by_date
    window overlap as (
        partition by ticker, model, horizon, mode order by origin
        rows between horizon - 1 preceding and current row exclude current row
    )
)

select
    ticker, model, spec, horizon, mode,
    sum(n)::bigint as n,
    count(*) as days,
    sum(squared) / sum(n) as mse,
    sum(naive_squared) / sum(n) as naive_mse,
    sum(absolute) / sum(n) as mae,
    sum(hits) / nullif(sum(calls), 0) as hit_rate,
    sum(in80) / nullif(sum(banded), 0) as cover80,
    sum(in95) / nullif(sum(banded), 0) as cover95,
    sum(winkler80) / nullif(sum(banded), 0) as winkler80,
    sum(winkler95) / nullif(sum(banded), 0) as winkler95,
    avg(loss) as mean_loss,
    var_pop(loss) as variance,
    (
        sum(loss * earlier)
        - avg(loss) * sum(earlier + loss * earlier_days)
        + avg(loss) ^ 2 * sum(earlier_days)
    ) / count(*) as autocovariance
from overlapped
group by ticker, model, spec, horizon, mode
