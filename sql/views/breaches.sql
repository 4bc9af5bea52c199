-- One row per model of the return, horizon and mode on the newest day scored: who broke the 95% band.
select
    target, model, horizon, mode, n,
    coalesce(len(above), 0) + coalesce(len(below), 0) as breaches,
    n * 0.05::double as expected,
    above, below
from internal.breaches
order by horizon, model, mode
