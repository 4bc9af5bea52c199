-- Passes the temporary `affected` on to internal.progress and internal.unscored, and empties
-- internal.changes.
update internal.progress set stale_from = least(stale_from, since)
from affected
where (progress.model, progress.spec, progress.ticker) = (affected.model, affected.spec, affected.ticker)
    and since <= greatest(newest_fit, newest_forecast, done_to);

-- Other quantities than the return are scored against the variables that their models read.
insert into internal.unscored
select ticker, null, min(since) from internal.changes where input = 'bars' group by ticker
union all
select ticker, model, min(since)
from affected
semi join (from internal.specs where quantity <> 'ret') using (model, spec)
group by ticker, model;

delete from internal.changes;
drop table affected
