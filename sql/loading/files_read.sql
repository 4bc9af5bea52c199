-- Records in internal.loaded_files and internal.file_spans what some nightly files held, by `spans`.
delete from internal.loaded_files where list_contains($files, path);
insert into internal.loaded_files by name
select unnest($files::varchar[]) as path, unnest($signatures::varchar[]) as signature, unnest($calendars::varchar[]) as calendar;

-- A file that is to be read again keeps the span of its last good reading.
delete from internal.file_spans where list_contains($stored_whole::varchar[], file);
insert into internal.file_spans by name
select * exclude (checksum) from spans anti join internal.file_spans using (file);

drop table spans
