-- One row: the newest command that finished and could change results, if any has. Reads runs.
select run_id, command, status, timezone('UTC', finished_at) as finished_at
from main.runs
where finished_at is not null and command <> 'report'
order by run_id desc
limit 1
