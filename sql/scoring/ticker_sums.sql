-- One row per row of internal.ticker_sums for the numbered specs and tickers, with numbers for names.
select
    number as model,
    series,
    coalesce(list_position($versions::varchar[], bands_spec), 0)::smallint as version,
    ticker_sums.* exclude (ticker, model, spec, bands_spec)
from internal.ticker_sums
join numbered_specs using (model, spec)
join numbered_tickers using (ticker)
