-- One row per span of one quantity in the temporary `due`, for the tickers in $tickers.
select distinct series, origin - date '1970-01-01' as origin, target - date '1970-01-01' as target
from due
join (select unnest($tickers::varchar[]) as ticker, unnest(range(len($tickers))) as series) using (ticker)
where quantity = $quantity
