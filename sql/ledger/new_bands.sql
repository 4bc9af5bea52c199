-- One row per band in `arrays`, as internal.bands stores it.
select * replace (ticker::varchar as ticker, date '1970-01-01' + origin::integer as origin), ? as spec
from arrays
