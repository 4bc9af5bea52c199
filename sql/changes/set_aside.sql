-- Moves the rows of internal.daily that the checks' `scope` replaces to the temporary `replaced`.
create or replace temp table outdated as
select ticker, scope.dirty_from, tickers.first_date
from scope
join internal.tickers using (ticker);

create or replace temp table replaced as
select daily.*
from internal.daily
join outdated using (ticker)
where date >= dirty_from or date < coalesce(first_date, 'infinity');

delete from internal.checked_bars old using replaced
where old.ticker = replaced.ticker and old.date = replaced.date
