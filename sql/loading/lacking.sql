-- Makes `gone`: one row per stored bar that `incoming` lacks, on days of which it has every bar.
create or replace temp table gone as
with covered as (
    select coalesce(new_name, name) as ticker, min(first) as first, max(last) as last
    from (
        select unnest($tickers::varchar[]) as name, unnest($firsts::date[]) as first, unnest($lasts::date[]) as last
    )
    left join internal.renames on old_name = name
    group by all
)

select ticker, date
from internal.bars
semi join incoming using (ticker)
anti join incoming same_day using (ticker, date)
left join covered using (ticker)
where $everywhere or date between first and last
