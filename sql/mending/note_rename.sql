-- Updates internal.renames. If this undoes the joining of two histories, gives the days to part.
create or replace temp table to_part as
select first_date, last_date from internal.renames
where old_name = $new and $undoes and first_date is not null;

delete from internal.renames where old_name = $new;

update internal.renames set new_name = $new
where new_name = $old and not exists (from to_part);

insert into internal.renames
select $old, $new, if(apart, old.first_date, null), if(apart, old.last_date, null)
from internal.tickers old
left join (from internal.tickers where ticker = $new) new on true,
lateral (select old.last_date < new.first_date or new.last_date < old.first_date as apart)
where old.ticker = $old and not $undoes;

delete from to_part returning *
