-- Gives the newest row of one database's internal.runs the seconds of its publish, unless it has had one.
update {database}.internal.runs
set publish_seconds = $seconds
where publish_seconds is null and run_id = (select max(run_id) from {database}.internal.runs)
