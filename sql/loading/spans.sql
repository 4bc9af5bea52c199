-- Makes `spans`, one row per file and ticker in `arrived`, and `incomplete`, one row per ticker there
-- that may lack a stored day. Gives the number of those.
-- A checksum of the days up to $usual_end rules out most tickers, far sooner than a join of the bars.
create or replace temp table spans as
select
    file::varchar as file, coalesce(new_name, ticker) as ticker,
    min(first) as first_date, max(last) as last_date, sum(checksum) as checksum
from (
    select
        file, ticker, min(date) as first, max(date) as last,
        sum(if(date <= $usual_end, hash(date), 0)) as checksum
    from arrived
    group by all
)
left join internal.renames on old_name = ticker
group by all;

create or replace temp table incomplete as
select ticker
from (select ticker, sum(hash(date)) as checksum from internal.bars group by all) stored
join (select ticker, sum(checksum) as checksum from spans group by all) given using (ticker)
where stored.checksum <> given.checksum
