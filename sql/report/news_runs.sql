-- One row: the runs since the last night of an earlier trading day, and what they undid. Reads runs.
select
    min(run_id) as first_run,
    coalesce(sum(forecasts_voided), 0) as voided,
    coalesce(sum(forecasts_replaced), 0) as replaced
from runs
where run_id > (
    select coalesce(max(run_id), 0)
    from runs
    where command = 'run' and status in ('ok', 'partial') and as_of < $day
)
