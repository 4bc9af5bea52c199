-- One row per span and run of one quantity in the temporary `due` whose origin bar a later run has
-- rescaled, with the factors. Reads internal.rescales.
select
    series,
    origin - date '1970-01-01' as origin,
    target - date '1970-01-01' as target,
    due.run_id,
    product(if(basis = 'price', factor, 1)) as price,
    product(if(basis = 'adj_close', factor, 1)) as adj_close,
    product(if(basis = 'volume', factor, 1)) as volume
from due
join internal.rescales
    on rescales.ticker = due.ticker and origin between first_date and last_date
    and rescales.run_id > due.run_id
join (select unnest($tickers::varchar[]) as ticker, unnest(range(len($tickers))) as series) numbers
    on numbers.ticker = due.ticker
where quantity = $quantity and list_contains($bases::varchar[], basis)
group by all
