-- Adds a row to internal.restatements for each of `found_changes`.
insert into internal.restatements by name
select
    * exclude (first, last),
    date '1970-01-01' + first::integer as first_date,
    date '1970-01-01' + last::integer as date,
    $run as run_id,
    $now as seen_at
from found_changes
