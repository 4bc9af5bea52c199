-- One row per model and spec: every set of settings that has been run.
select model, spec, kind, settings, explanatory, is_current, quantity
from internal.specs
