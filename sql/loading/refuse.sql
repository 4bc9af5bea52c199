-- Moves some tickers from `incoming` to internal.refused_bars. Gives one row for each, with its file.
delete from internal.refused_bars where list_contains($tickers, ticker);

insert into internal.refused_bars by name
select * exclude (file), $source as source, $run as run_id
from incoming
where list_contains($tickers, ticker)
qualify file is not null or count(file) over (partition by ticker) = 0;  -- not the stored bars that came along

create or replace temp table refused_files as
select ticker, max(file) as file from incoming where list_contains($tickers, ticker) group by all;

delete from incoming where list_contains($tickers, ticker);

delete from refused_files returning *
