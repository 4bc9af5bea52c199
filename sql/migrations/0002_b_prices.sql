-- Format 2: where each bar came from, and what the user has put right.
alter table internal.bars add column source varchar;
alter table internal.superseded add column source varchar;

-- A bar was stamped with the start of the run that stored it, and the run kept its settings.
create temp table source_of_run as
select
    started_at as stored_at,
    arg_max(if(command = 'import', 'files', settings ->> 'source'), run_id) as source
from internal.runs
group by all;
update internal.bars set source = run.source from source_of_run run where bars.stored_at = run.stored_at;
update internal.superseded set source = run.source from source_of_run run where superseded.stored_at = run.stored_at;
drop table source_of_run;

alter table internal.tickers add column retired boolean default false;
alter table internal.tickers add column chosen_calendar varchar;  -- the user's word, above any other
