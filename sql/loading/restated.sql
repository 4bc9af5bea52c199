-- One row per stored ticker whose `incoming` bars move a close, or bring an action not yet stored.
select distinct ticker
from incoming new
semi join internal.tickers known on known.ticker = new.ticker and known.first_date is not null
left join internal.bars old using (ticker, date)
where {actions_differ} or (old.date is not null and ({closes_differ}))
