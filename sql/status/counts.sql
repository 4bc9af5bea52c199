-- One row per state of the tickers, status of the fits and action of the findings, with its count.
-- Reads tickers, fits and problems.
select 'Tickers' as subject, state as word, count(*) from main.tickers group by state
union all
select 'Fits', status, count(*) from main.fits group by status
union all
select 'Findings', action, count(*) from main.problems group by action
order by word
