-- Adds the actuals in `found` to the table that the caller names.
insert into internal.{table} by name
select
    found.* exclude (series) replace (
        date '1970-01-01' + origin::integer as origin, date '1970-01-01' + target::integer as target
    ),
    ($tickers::varchar[])[series + 1] as ticker,
    $quantity as quantity
from found
order by target, origin, series
