-- Makes `incoming` of the new name's internal.bars, linked and under the old name, to compare them.
create temp table incoming as
select
    $old as ticker, date, open, high, low,
    close * price_link as close, adj_close * adj_link as adj_close, volume, dividend, split
from internal.bars
where ticker = $new
