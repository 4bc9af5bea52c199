-- Makes `incoming` of the new name's internal.bars, linked and under the old name, to compare them.
create temp table incoming as
select * replace ($old as ticker, close * price_link as close, adj_close * adj_link as adj_close)
from internal.bars
where ticker = $new
