-- One row per finding of the data checks.
select ticker, date, rule, action, detail
from internal.findings
