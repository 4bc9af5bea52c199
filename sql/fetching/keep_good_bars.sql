-- Takes out of `incoming` each bar without a usable close whose day has a stored bar with one.
-- Reads internal.bars.
delete from incoming
using internal.bars stored
where (incoming.close > 0 and incoming.adj_close > 0) is not true
    and stored.ticker = incoming.ticker and stored.date = incoming.date
    and stored.close > 0 and stored.adj_close > 0
