-- One row per ticker whose new bars differ from internal.bars on a day that both hold.
-- The caller names the relation of the new bars, and what counts as a difference.
select distinct ticker
from {bars} new
join internal.bars old using (ticker, date)
where {differs}
order by all
