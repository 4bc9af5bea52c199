-- Adds the rows of ledger/named_rows to internal.forecasts.
insert into internal.forecasts by name
select
    date '1970-01-01' + target::integer as target,
    ($quantities::varchar[])[number + 1] as quantity,
    if(is_live, 'live', 'backtest') as mode,
    $run_id as run_id,
    * exclude (number, target, is_live)
from ({rows})
