-- Sets in `tickers` how a run's attempt to get some went.
merge into internal.tickers
using (
    select
        unnest($ticker::varchar[]) as ticker,
        unnest($cause::varchar[]) as cause,
        unnest($remedy::varchar[]) as remedy,
        if(unnest($had_its_turn::boolean[]), $run::integer, null) as run
) new using (ticker)
when matched then update set
    fetch_error = cause,
    fetch_remedy = new.remedy,
    tried_at = $now,
    answered_run = coalesce(run, answered_run)
when not matched and cause is not null then
    insert (ticker, fetch_error, fetch_remedy, tried_at, answered_run)
    values (new.ticker, cause, new.remedy, $now, run)
