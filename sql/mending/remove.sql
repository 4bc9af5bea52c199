-- Makes `gone` of a ticker's bars on some days, and notes them in internal.removed_bars.
create or replace temp table gone as
select ticker, date from internal.bars where ticker = $ticker and date between $first and $last;

insert into internal.removed_bars by name
select *, $run as run_id, date not between $first and $last as is_neighbour
from internal.bars
where ticker = $ticker
qualify count(*) filter (date between $first and $last)
    over (order by date rows between 3 preceding and 3 following) > 0;

insert into internal.removed_origins
select ticker, model, spec, origin from internal.forecasts
where ticker = $ticker and origin between $first and $last and mode = 'backtest'
except
from internal.removed_origins;

insert into internal.removed_history select $ticker, $last where year($first::date) = 1;

-- With all its days removed for good, there is nothing to fetch or to wait for.
update internal.tickers set retired = true, fetch_error = null
where ticker = $ticker and year($first::date) = 1 and year($last::date) = 9999
