-- One row per ticker, of those given, that has no bar with a high above its low. Reads internal.bars.
select ticker
from internal.bars
where ticker in (select unnest(?::varchar[]))
group by all
having count(*) filter (high > low) = 0
