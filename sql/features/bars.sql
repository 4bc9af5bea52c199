-- One row per ticker in `scope`, and one per `checked` bar that its changed features depend on.
create temp table changed_tickers as
select ticker, dirty_from, row_number() over (order by ticker) - 1 as series from scope;

create temp table changed_bars as
with history as (
    select ticker, coalesce(min(date), any_value(dirty_from)) as needed_from
    from changed_tickers
    left join (
        -- `rel_volume` reaches furthest back: 20 rows.
        select ticker, unnest(max(date, 20)) as date
        from internal.daily
        join changed_tickers using (ticker)
        where date < dirty_from
        group by all
    ) using (ticker)
    group by all
)

select checked.*, series, date - date '1970-01-01' as day, date >= dirty_from as is_changed
from checked
join changed_tickers using (ticker)
join history using (ticker)
where date >= needed_from;

update internal.market_members
set stale_from = least(stale_from, dirty_from)
from changed_tickers
where market_members.ticker = changed_tickers.ticker
