-- One row per ticker and date: the bar as the source last gave it.
select ticker, date, open, high, low, close, adj_close, volume, dividend, split, source
from internal.bars
