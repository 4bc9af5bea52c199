-- One row: the newest night that finished, if any has. Reads runs.
select run_id, status, epoch(started_at) as started_at, epoch(finished_at) as finished_at
from runs
where command = 'run' and status in ('ok', 'partial')
order by run_id desc
limit 1
