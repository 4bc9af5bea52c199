-- One row per ticker whose `incoming` reply begins long after a vendor's stored bars end.
-- A request always reaches back into those, so the symbol now stands for something newer.
select tickers.ticker, last_date, first
from (select ticker, min(date) as first from incoming group by all) new
join internal.tickers using (ticker)
join internal.bars on bars.ticker = tickers.ticker and bars.date = last_date
where first > last_date + 10 and not list_contains($files, bars.source)
