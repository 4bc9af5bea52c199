-- Replaces the rows of internal.progress for the specs and tickers in `reached`, which counts days from 1970,
-- and notes in internal.unscored where their forecasts changed.
create or replace temp table advanced as
select
    model, spec, ticker,
    greatest(old.newest_fit, date '1970-01-01' + reached.newest_fit::integer) as newest_fit,
    greatest(old.newest_forecast, date '1970-01-01' + reached.newest_forecast::integer) as newest_forecast,
    date '1970-01-01' + reached.done_from::integer as done_from,
    date '1970-01-01' + reached.done_to::integer as done_to,
    reached.horizons
from reached
left join internal.progress old using (model, spec, ticker);

delete from internal.progress using advanced
where (progress.model, progress.spec, progress.ticker) = (advanced.model, advanced.spec, advanced.ticker);
insert into internal.progress by name from advanced;
drop table advanced;

insert into internal.unscored
select ticker, model, date '1970-01-01' + changed_from::integer
from reached
where changed_from is not null
