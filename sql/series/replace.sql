-- Puts the temporary `new_series` in the place of one series in internal.series, and adds to
-- internal.changes the first close at which each difference could be seen. A calendar is read up
-- to $reach days ahead.
create temp table differing as
select name, coalesce(old.ticker, new.ticker) as ticker, min(date) as date,
    min(least(old.known_at, new.known_at)) as known_at
from (select *, coalesce(ticker, '') as owner from internal.series where series = $series) old
full join (select *, coalesce(ticker, '') as owner from new_series) new using (name, owner, date)
where old.value is distinct from new.value or old.known_at is distinct from new.known_at
group by all;

insert into internal.changes
select name, ticker, least(
    date - $reach::integer,
    (select min(days.date) from internal.calendar_days days where closes_at >= epoch(known_at))
)
from differing;

delete from internal.series using differing
where series = $series and series.name = differing.name
    and series.ticker is not distinct from differing.ticker and series.date >= differing.date;

insert into internal.series
select $series, new.name, new.ticker, new.date, new.value, new.known_at
from new_series new
join differing on new.name = differing.name
    and new.ticker is not distinct from differing.ticker and new.date >= differing.date
order by all;

drop table differing;
drop table new_series
