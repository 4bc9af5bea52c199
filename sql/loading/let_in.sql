-- Lifts the removals that would keep bars of `incoming` out. A ticker removed whole starts afresh.
create or replace temp table afresh as
select distinct ticker from incoming
where $whole or ticker in (select ticker from internal.removed_history where year(until) = 9999);

update internal.tickers set retired = false
where first_date is null and ticker in (from afresh);

delete from internal.removed_bars
where ticker in (from afresh)
    or (not is_neighbour and (ticker, date) in (select ticker, date from incoming));

delete from internal.removed_history removed
where ticker in (from afresh)
    or exists (from incoming where incoming.ticker = removed.ticker and date <= until);

drop table afresh
