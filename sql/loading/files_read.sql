-- Records in internal.loaded_files and internal.file_spans what some nightly files held, by `spans`.
create or replace temp table now_read as
select
    unnest($files::varchar[]) as path,
    unnest($signatures::varchar[]) as signature,
    unnest($calendars::varchar[]) as calendar;

-- A file's calendar is its tickers', for as long as the settings give it one.
update internal.tickers
set chosen_calendar = chosen.calendar, calendar = null, dirty_from = least(dirty_from, tickers.first_date)
from (
    select ticker, max(now_read.calendar) as calendar
    from spans
    join now_read on now_read.path = file
    left join internal.loaded_files before on before.path = file
    where coalesce(now_read.calendar, before.calendar) is not null
    group by all
) chosen
where tickers.ticker = chosen.ticker and chosen_calendar is distinct from chosen.calendar;

delete from internal.loaded_files where path in (select path from now_read);
insert into internal.loaded_files by name from now_read;

-- A file that is to be read again keeps the span of its last good reading.
delete from spans where file in (select path from now_read where signature = '')
    and file in (select file from internal.file_spans);
delete from internal.file_spans where file in (select file from spans);
insert into internal.file_spans by name select * exclude (checksum) from spans;

drop table now_read;
drop table spans;
drop table dropped;
drop table broken_off
