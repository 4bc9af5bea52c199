-- Makes `gone` of the `dropped` bars that are believed. Gives a row per file and ticker that is not:
-- the file breaks off early, or lacks over a quarter of the ticker's bars.
create or replace temp table doubted as
select file, ticker, count(*) as bars, min(date) as first, max(date) as last
from dropped
join (
    select ticker, count(*) as stored from internal.bars semi join dropped using (ticker) group by all
) using (ticker)
group by file, ticker, stored
having count(*) > greatest($few, stored / 4) or (file, ticker) in (select file, ticker from broken_off);

create or replace temp table gone as
select ticker, date from dropped anti join doubted using (file, ticker);

delete from doubted returning *
