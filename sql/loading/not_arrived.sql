-- Makes `gone`: one row per stored bar of a ticker in `arrived`, on a day that no file there has.
create or replace temp table gone as
with held as (
    select coalesce(new_name, ticker) as ticker, date from arrived left join internal.renames on old_name = ticker
)
select ticker, date from internal.bars semi join held using (ticker) anti join held same_day using (ticker, date);

delete from internal.seams where ticker in (select ticker from arrived)
