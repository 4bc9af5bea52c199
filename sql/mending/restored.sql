-- Forgets a ticker's removals on some days, and has its files and its source read again.
update internal.tickers set
    fetched_from = null,
    retired = retired and ticker not in (select ticker from internal.removed_history where year(until) = 9999)
where ticker = $ticker;

delete from internal.removed_history
where ticker = $ticker and (year($first::date) = 1 or year(until) = 9999);

delete from internal.removed_bars
where ticker = $ticker and not is_neighbour and date between $first and $last;

delete from internal.removed_bars
where ticker = $ticker
    and run_id not in (select run_id from internal.removed_bars where ticker = $ticker and not is_neighbour);

-- The next run makes the backtest forecasts of those days again.
create or replace temp table owed as
select model, spec, ticker, min(origin) as stale_from
from internal.removed_origins
where ticker = $ticker and origin between $first and $last
group by all;

update internal.progress set stale_from = least(progress.stale_from, owed.stale_from)
from owed
where (progress.model, progress.spec, progress.ticker) = (owed.model, owed.spec, owed.ticker);

insert into internal.progress by name from owed anti join internal.progress using (model, spec, ticker);
drop table owed;

update internal.loaded_files set signature = ''
where path in (select file from internal.file_spans where ticker = $ticker)
