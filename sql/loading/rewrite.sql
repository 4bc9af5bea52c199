-- Puts `arrays`, a row per changed bar, in internal.bars. The marked ones go to internal.superseded.
create or replace temp table rewritten as
select new.*, old.stored_at, old.source, old.file
from (
    select
        $tickers[series::integer + 1] as ticker,
        date '1970-01-01' + day::integer as date,
        * exclude (series, day)
    from arrays
) new
join internal.bars old using (ticker, date);

insert into internal.superseded by name
select * exclude (price_link, adj_link, volume_link, file), $now as replaced_at
from internal.bars
semi join (from rewritten where superseded = 1) using (ticker, date);

delete from internal.bars old using rewritten new where (new.ticker, new.date) = (old.ticker, old.date);

insert into internal.bars by name
select * exclude (superseded)
    replace (if(superseded = 1, $now, stored_at) as stored_at, if(superseded = 1, $source, source) as source)
from rewritten
order by ticker, date;

update internal.tickers set dirty_from = least(dirty_from, first)
from (select ticker, min(date) as first from rewritten group by all) new
where tickers.ticker = new.ticker;

drop table rewritten
