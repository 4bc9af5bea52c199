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

-- The nightly file that last held the bar. If that file drops the row, the bar goes.
alter table internal.bars add column file varchar;
update internal.bars set file = path
from internal.loaded_files
where stored_at in (select started_at from internal.runs where command <> 'import')
    and (upper(parse_filename(path, true)) = ticker or (select count(*) from internal.loaded_files) = 1);

-- What each nightly file held when it was last read.
alter table internal.loaded_files add column calendar varchar;
create table internal.file_spans (
    file varchar not null,
    ticker varchar not null,
    first_date date not null,
    last_date date not null
);

-- Bars that the user removed. No fetch or nightly file stores these days again.
create table internal.removed_bars as
select *, 0 as run_id, false as is_neighbour  -- a neighbour stayed, and shows the basis of that day
from internal.bars limit 0;
-- Nor does one store any day up to `until`, where the user gave no first day.
create table internal.removed_history (ticker varchar not null, until date not null);

-- A download that looked like another company's, as it came. It waits for `accept`.
create table internal.refused_bars (
    ticker varchar not null,
    date date not null,
    open double, high double, low double, close double, adj_close double,
    volume double, dividend double, split double,
    source varchar not null,
    run_id integer not null
);

create table internal.renames (
    old_name varchar not null,
    new_name varchar not null,
    -- The old name's days, if the new name had a history apart from them. Undoing splits the two.
    first_date date,
    last_date date
);
