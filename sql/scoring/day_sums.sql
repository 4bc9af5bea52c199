-- One row per row of internal.day_sums for the numbered specs, with numbers for names.
select number as model, day_sums.* exclude (model, spec)
from internal.day_sums
join numbered_specs using (model, spec)
order by number, horizon, is_live, target
