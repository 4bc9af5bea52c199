-- Deletes the outcomes that the temporary `changed` reaches. Makes the temporary `due`, one row per
-- span and run to be scored again, and `touched`, the first targets of the outcomes that go or may
-- come. Reads internal.forecasts, tickers and scored_findings. Gives the first origin in `due`.
create or replace temp table due as
select distinct ticker, quantity, origin, target, if(quantity = 'ret', 0, run_id) as run_id
from (
    from internal.forecasts
    join changed using (ticker)
    join (select ticker, last_date from internal.tickers) using (ticker)
    where target >= $since and target >= since and target <= last_date
) made
-- A move that the checks do not believe scores nothing.
anti join (from internal.scored_findings where not bounces) doubted
    on doubted.ticker = made.ticker and doubted.date > origin and doubted.date <= target;

create or replace temp table touched as
select ticker, min(target) as first_target
from (
    select ticker, target from internal.outcomes join changed using (ticker)
    where target >= $since and target >= since
    union all
    select ticker, target from due
)
group by ticker;

delete from internal.outcomes old using changed
where old.ticker = changed.ticker and target >= $since and target >= since;
delete from internal.rebased_outcomes old using changed
where old.ticker = changed.ticker and target >= since;

select min(origin) from due
