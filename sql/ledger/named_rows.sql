-- One row per row of `arrays`, with names for its numbered tickers and specs, and its origin as a date.
select
    ($tickers::varchar[])[series + 1] as ticker,
    ($models::varchar[])[number + 1] as model,
    ($specs::varchar[])[number + 1] as spec,
    date '1970-01-01' + origin::integer as origin,
    * exclude (series, origin)
from arrays
