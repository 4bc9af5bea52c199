-- Moves each live forecast in the temporary `judged` to the table where it now belongs.
create or replace temp table moving as
select forecasts.*, judged.reason
from internal.forecasts
join judged on forecasts.rowid = place and not was_void and judged.reason is not null
union all
select void_forecasts.* replace (judged.reason as reason)
from internal.void_forecasts
join judged on void_forecasts.rowid = place and was_void;

delete from internal.void_forecasts where rowid in (select place from judged where was_void);
delete from internal.forecasts
where rowid in (select place from judged where not was_void and reason is not null);

-- A live forecast that stands again takes the place of the backtest made while it was void.
delete from internal.forecasts old using moving
where moving.reason is null and old.mode = 'backtest'
    and (old.ticker, old.model, old.spec, old.origin, old.horizon)
        = (moving.ticker, moving.model, moving.spec, moving.origin, moving.horizon);

insert into internal.forecasts select * exclude (reason) from moving where reason is null;
insert into internal.void_forecasts from moving where reason is not null;
drop table moving
