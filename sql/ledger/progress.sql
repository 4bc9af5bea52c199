-- One row per spec in $models and $specs and ticker in $tickers, in order, with its days in
-- internal.progress, counted from 1970. A day that does not apply is $never.
select
    coalesce(newest_fit - date '1970-01-01', $never) as newest_fit,
    coalesce(if(horizons = $horizons, done_from - date '1970-01-01', null), $never) as done_from,
    coalesce(if(horizons = $horizons, done_to - date '1970-01-01', null), -$never) as done_to,
    coalesce(stale_from - date '1970-01-01', $never) as stale_from
from (select unnest($tickers::varchar[]) as ticker, unnest(range(len($tickers))) as series)
cross join (
    select unnest($models::varchar[]) as model, unnest($specs::varchar[]) as spec, unnest(range(len($specs))) as place
)
left join internal.progress using (model, spec, ticker)
order by place, series
