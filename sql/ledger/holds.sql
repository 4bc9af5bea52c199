-- One row per ticker that is held on the day $as_of, with its first doubted day. Reads internal.findings.
select ticker, min(date) - date '1970-01-01', arg_max(detail, date)
from internal.findings
where action = 'held' and last_date <= $as_of
group by ticker
