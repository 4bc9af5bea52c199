-- One row: how many dates one series has in internal.series, and how many of them are after $last.
select count(distinct date), count(distinct date) filter (date > $last)
from internal.series
where series = $series
