-- At most one row: the newest target of a return that the fits have reached, and its first origin.
-- Reads internal.outcomes and progress.
select target, min(origin)
from internal.outcomes
where quantity = 'ret' and target = (
    select max(target)
    from internal.outcomes
    where quantity = 'ret' and target <= (select max(newest_fit) from internal.progress)
)
group by target
