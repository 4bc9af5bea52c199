-- Makes `dropped`: one row per stored bar that its nightly file, in `arrived`, no longer has.
-- A file that only starts later, or leaves a ticker out altogether, drops nothing.
-- Reads `spans` and `incomplete`.
create or replace temp table dropped as
with held as (
    select coalesce(new_name, ticker) as ticker, date from arrived left join internal.renames on old_name = ticker
)

select
    bars.file, bars.ticker, date, close,
    date - now.last_date as days_past_end
from (from internal.bars semi join incomplete using (ticker)) bars
join spans now on (now.file, now.ticker) = (bars.file, bars.ticker)
left join (select file, ticker, min(first_date) as first_date from internal.file_spans group by all) before
    on (before.file, before.ticker) = (bars.file, bars.ticker)
anti join (from held semi join incomplete using (ticker)) held on (held.ticker, held.date) = (bars.ticker, bars.date)
where date >= greatest(now.first_date, before.first_date)
    and not (date > now.last_date and list_contains($unfinished::varchar[], bars.file));

-- Where a file breaks off, its last row may have lost digits.
create or replace temp table broken_off as
select file, ticker from dropped
where days_past_end > 0
group by all
having count(*) > $few and min(days_past_end) <= 10;

delete from arrived
where (file, ticker, date) in (
    select file, ticker, last_date from spans semi join broken_off using (file, ticker)
)
