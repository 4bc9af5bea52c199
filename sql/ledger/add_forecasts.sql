-- Adds `arrays` to internal.forecasts. It numbers its tickers and specs, and counts days from 1970.
insert into internal.forecasts by name
select
    ($tickers::varchar[])[series + 1] as ticker,
    ($models::varchar[])[number + 1] as model,
    ($specs::varchar[])[number + 1] as spec,
    date '1970-01-01' + origin::integer as origin,
    date '1970-01-01' + target::integer as target,
    ($quantities::varchar[])[number + 1] as quantity,
    if(is_live, 'live', 'backtest') as mode,
    $run_id as run_id,
    * exclude (series, number, origin, target, is_live)
from arrays
