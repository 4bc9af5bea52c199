-- Makes `newest_origins`: one row per model, spec and ticker, from internal.fits and forecasts since the
-- day $since, and from internal.progress before it. Gives a row if the earlier rows must be read too.
create or replace temp table newest_origins as
select
    model, spec, ticker,
    max(origin) filter (is_fit) as newest_fit,
    max(origin) filter (not is_fit) as newest_forecast
from (
    select model, spec, ticker, origin, true as is_fit from internal.fits where origin >= $since
    union all
    select model, spec, ticker, origin, false from internal.forecasts where origin >= $since
    union all
    select model, spec, ticker, newest_fit, true from internal.progress where newest_fit < $since
    union all
    select model, spec, ticker, newest_forecast, false from internal.progress where newest_forecast < $since
)
group by all;

select ticker
from internal.progress old
left join newest_origins new using (model, spec, ticker)
where (old.newest_fit is not null and new.newest_fit is null)
    or (old.newest_forecast is not null and new.newest_forecast is null)
limit 1
