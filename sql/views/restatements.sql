-- One row per change to bars already stored.
select ticker, first_date, date, kind, field, old_value, new_value, run_id, seen_at
from internal.restatements
