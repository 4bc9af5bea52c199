-- One row per row of internal.specs. Of two that are the same model, the one to continue comes last.
select model, spec, settings, identity, presentation, pool
from internal.specs
left join (select model, spec, max(newest_fit) as newest from internal.progress group by all)
    using (model, spec)
order by is_current, newest nulls first, spec
