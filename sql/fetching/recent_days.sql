-- One row per ticker: the days on which `bars` has it, from a day on.
select ticker, list(date) as days
from internal.bars
semi join (select unnest($tickers::varchar[]) as ticker) using (ticker)
where date >= $since
group by all
