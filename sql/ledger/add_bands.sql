-- Adds the temporary `new_bands` to internal.bands. A backtest's band gives way, and a live one stays.
insert into internal.unscored
select ticker, null, min(origin)
from new_bands
semi join internal.bands using (ticker, origin, horizon, live_run)
group by ticker;

delete from internal.bands old using new_bands new
where old.live_run = 0 and new.live_run = 0
    and (old.ticker, old.origin, old.horizon) = (new.ticker, new.origin, new.horizon);

insert into internal.bands by name
from new_bands anti join internal.bands using (ticker, origin, horizon, live_run);

drop table new_bands
