-- Adds `arrays` to internal.ticker_sums.
insert into internal.ticker_sums by name
select
    ticker, own.model, spec,
    ($versions::varchar[])[nullif(version, 0)] as bands_spec,
    arrays.* exclude (model, series, version)
from arrays
join numbered_specs own on number = arrays.model
join numbered_tickers using (series)
