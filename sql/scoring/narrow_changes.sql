-- Cuts internal.unscored down to the targets in the temporary `touched`, since bars from before a
-- ticker's first forecast bear on no score.
create or replace temp table narrowed as
select ticker, model, greatest(min(since), first_target) as since
from internal.unscored
join touched using (ticker)
group by ticker, model, first_target;

delete from internal.unscored;
insert into internal.unscored from narrowed;
drop table narrowed;
drop table touched;
drop table changed;
drop table due
