-- Adds `arrays` to internal.scoreboard. A series that is no ticker's number is a pooled row.
insert into internal.scoreboard by name
select
    ticker, own.model, spec, quantity,
    if(is_live, 'live', 'backtest') as mode,
    ($versions::varchar[])[nullif(version, 0)] as bands_spec,
    nullif(remark::varchar, '') as remark,
    arrays.* exclude (model, series, version, is_live, remark)
from arrays
join numbered_specs own on number = arrays.model
left join numbered_tickers using (series)
order by ticker nulls last, number, horizon, is_live
