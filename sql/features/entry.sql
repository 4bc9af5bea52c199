-- One row per usable row of `entry` for `$tickers`. Rows for every ticker are numbered last.
select
    coalesce(series, len($tickers)) as series,
    date::date - date '1970-01-01' as position,
    value::double as value,
    seconds as known_at
from entry
left join (select unnest($tickers::varchar[]) as name, unnest(range(len($tickers))) as series)
    on name = ticker::varchar
where
    (ticker is null or series is not null)
    and isfinite(value::double) and date is not null and seconds is not null
