-- Names every ticker where internal.unscored names none, and makes the temporary `changed`: one row
-- per ticker with its first day there. Gives the first day of all.
insert into internal.unscored
select everyone.ticker, model, since
from internal.unscored, (select ticker from internal.tickers union select ticker from internal.progress) everyone
where unscored.ticker is null;

create or replace temp table changed as
select ticker, min(since) as since from internal.unscored where ticker is not null group by ticker;

select min(since) from changed
