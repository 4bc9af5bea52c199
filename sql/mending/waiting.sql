-- Makes `incoming` of a ticker's internal.refused_bars. Gives one row if there are any.
create or replace temp table incoming as
select * exclude (source, run_id), null::varchar as file from internal.refused_bars where ticker = $ticker;

with download as (
    select
        any_value(source) as source, count(*) as days, min(date) as first, max(date) as last,
        arg_min(close, date) as first_close, arg_max(close, date) as last_close
    from internal.refused_bars
    where ticker = $ticker
)

select
    download.source,
    days < count(*) / 4 and coalesce(
        coalesce(
            first_close / arg_max(close * price_link, date) filter (date < first),
            last_close / arg_min(close * price_link, date) filter (date > last)
        ) between 0.85 and 1.15 and first <= max(date),
        false
    ) as is_patch
from download, internal.bars
where ticker = $ticker and days > 0
group by download.source, days, first, last, first_close, last_close
