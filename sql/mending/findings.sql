-- One row per finding of a ticker on a day; or, given no day, per finding that holds it.
select date, rule, detail
from internal.findings
where ticker = $ticker and coalesce(date = $day::date, action = 'held')
order by all
