-- Takes out of `dropped` the bars that a file in `arrived` holds alike, and marks them as that file's.
create or replace temp table held_elsewhere as
select dropped.ticker, dropped.date, max(arrived.file) as file
from arrived
left join internal.renames on old_name = arrived.ticker
join dropped on dropped.ticker = coalesce(new_name, arrived.ticker) and dropped.date = arrived.date
where abs(arrived.close - dropped.close) <= 5e-6 * abs(dropped.close)
group by all;

update internal.bars set file = other.file
from held_elsewhere other
where (other.ticker, other.date) = (bars.ticker, bars.date);

delete from dropped where (ticker, date) in (select ticker, date from held_elsewhere);
drop table held_elsewhere
