-- Adds one row per changed row of `changed_bars`, with its features from `derived`.
insert into internal.daily by name
select * exclude (series, day, follows_on, is_changed)
from changed_bars
join derived using (series, day)
where is_changed
order by series, day
