select ticker, kind, first_date, date, field, old_value, new_value, run_id
from restatements
order by run_id desc, ticker, date desc
limit 2000
