-- One row per ticker whose `incoming` bars differ from internal.bars on a day that both hold.
select distinct ticker
from incoming new
join internal.bars old using (ticker, date)
where {differs}
order by all
