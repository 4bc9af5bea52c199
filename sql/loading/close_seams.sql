-- Deletes from internal.seams those that one `incoming` download spans, and so links.
create or replace temp table spanned as
select distinct ticker, seams.date
from internal.seams
join incoming using (ticker)
group by ticker, seams.date, file
having min(incoming.date) < seams.date and max(incoming.date) >= seams.date;

update internal.tickers set dirty_from = least(dirty_from, first_date)
where ticker in (select ticker from spanned);

delete from internal.seams where (ticker, date) in (select ticker, date from spanned);
drop table spanned
