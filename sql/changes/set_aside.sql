-- Moves the rows of internal.daily that the checks' `scope` replaces to the temporary `replaced`.
create or replace temp table outdated as
select ticker, scope.dirty_from, tickers.first_date
from scope
join internal.tickers using (ticker);

create or replace temp table replaced as
with going as (
    select ticker, date
    from internal.checked_bars
    join outdated using (ticker)
    where date >= dirty_from or date < coalesce(first_date, 'infinity')
)

-- With the days found first, the features of the other bars are never worked out.
from internal.daily semi join going using (ticker, date) where date >= (select min(date) from going);

delete from internal.checked_bars old using replaced
where old.ticker = replaced.ticker and old.date = replaced.date
