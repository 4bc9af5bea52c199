-- Makes each changed ticker's newest bar the basis of its links in internal.bars.
create or replace temp table newest as
select ticker, price_link, adj_link, volume_link
from internal.bars
join internal.tickers using (ticker)
where date = last_date and (price_link <> 1 or adj_link <> 1 or volume_link <> 1);

update internal.bars set
    price_link = bars.price_link / newest.price_link,
    adj_link = bars.adj_link / newest.adj_link,
    volume_link = bars.volume_link / newest.volume_link
from newest
where bars.ticker = newest.ticker;

update internal.tickers set dirty_from = least(dirty_from, first_date)
where ticker in (select ticker from newest);

drop table newest
