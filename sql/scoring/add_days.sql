-- Adds `arrays` to internal.day_sums.
insert into internal.day_sums by name
select own.model, spec, arrays.* exclude (model)
from arrays
join numbered_specs own on number = arrays.model
