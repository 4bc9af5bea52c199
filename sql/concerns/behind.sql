-- One row per ticker whose results are not of its newest prices, for any model of its in $models and
-- $tickers. Reads internal.daily, progress and specs.
with newest as (
    select ticker, max(date) as newest_bar
    from internal.daily
    semi join (from main.tickers where state not in ('unused', 'retired', 'held')) using (ticker)
    where adj_close is not null
    group by ticker
),

current as (
    select ticker, model, newest_fit, stale_from
    from internal.progress
    semi join (from internal.specs where is_current) using (model, spec)
)

select ticker, bool_or(newest_fit is null or newest_fit < newest_bar) as lacks_newest
from (select unnest($models::varchar[]) as model, unnest($tickers::varchar[]) as ticker)
join newest using (ticker)
left join current using (model, ticker)
group by ticker
having lacks_newest or count(stale_from) > 0
