-- Adds `arrays` to internal.bands. A backtest's band gives way, and a live one stays.
-- $since is the first new origin, which spares reading the rest.
create temp table new_bands as
select
    ($tickers::varchar[])[series + 1] as ticker,
    date '1970-01-01' + origin::integer as origin,
    $spec as spec,
    * exclude (series, origin)
from arrays;

insert into internal.unscored
select ticker, null, min(origin)
from new_bands
semi join (from internal.bands where origin >= $since) using (ticker, origin, horizon, live_run)
group by ticker;

delete from internal.bands old using new_bands new
where old.origin >= $since and old.live_run = 0 and new.live_run = 0
    and (old.ticker, old.origin, old.horizon) = (new.ticker, new.origin, new.horizon);

insert into internal.bands by name
from new_bands anti join (from internal.bands where origin >= $since) using (ticker, origin, horizon, live_run);

drop table new_bands
