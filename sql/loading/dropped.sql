-- Makes `dropped`: one row per stored bar that its nightly file, in `arrived`, no longer has.
-- A file that only starts later, or leaves a ticker out altogether, drops nothing.
create or replace temp table spans as
select
    file::varchar as file, coalesce(new_name, ticker) as ticker,
    min(first) as first_date, max(last) as last_date, sum(checksum) as checksum
from (
    select file, ticker, min(date) as first, max(date) as last, sum(hash(date)) as checksum
    from arrived
    group by all
)
left join internal.renames on old_name = ticker
group by all;

-- Checksums rule out the tickers whose stored days are all there, sooner than a join of the bars.
create or replace temp table incomplete as
with growing as (
    select ticker, tickers.last_date
    from internal.tickers join spans using (ticker)
    where spans.last_date > tickers.last_date
    group by all
),

expected as (
    select ticker, sum(hash(date)) as checksum from internal.bars group by all
    union all
    select ticker, sum(hash(date))
    from (from arrived where date > (select min(last_date) from growing)) join growing using (ticker)
    where date > last_date
    group by all
)

select ticker
from (select ticker, sum(checksum) as checksum from expected group by all) expected
join (select ticker, sum(checksum) as checksum from spans group by all) found using (ticker)
where expected.checksum <> found.checksum;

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

drop table incomplete;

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
