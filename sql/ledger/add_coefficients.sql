-- Adds `arrays` to internal.coefficients. It numbers its tickers and specs, and counts days from 1970.
insert into internal.coefficients by name
select
    ($tickers::varchar[])[series + 1] as ticker,
    ($models::varchar[])[number + 1] as model,
    ($specs::varchar[])[number + 1] as spec,
    date '1970-01-01' + origin::integer as origin,
    * exclude (series, number, origin)
from arrays
