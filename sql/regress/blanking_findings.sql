-- One row per finding that leaves some of a ticker's features without a value, with its days counted
-- from 1970. Those of the range alone come first. Reads `internal.findings`.
select
    rule,
    (date - date '1970-01-01')::integer as first_day,
    (last_date - date '1970-01-01')::integer as last_day,
    detail
from internal.findings
where ticker = ? and (action in ('excluded', 'held') or rule = 'gap')
order by rule <> 'bad_range', date
