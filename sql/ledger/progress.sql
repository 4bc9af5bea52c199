-- One row per ticker in $tickers, in order, with a spec's days in internal.progress, counted from 1970.
-- A day that does not apply is $never.
select
    coalesce(newest_fit - date '1970-01-01', $never) as newest_fit,
    coalesce(if(horizons = $horizons, done_from - date '1970-01-01', null), $never) as done_from,
    coalesce(if(horizons = $horizons, done_to - date '1970-01-01', null), -$never) as done_to,
    coalesce(stale_from - date '1970-01-01', $never) as stale_from
from (select unnest($tickers::varchar[]) as ticker, unnest(range(len($tickers))) as series)
left join (from internal.progress where model = $model and spec = $spec) using (ticker)
order by series
