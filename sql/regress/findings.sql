-- One row per finding about a ticker, with its days counted from 1970. Those of the range alone come
-- first. Reads `internal.findings`.
select
    rule,
    (date - date '1970-01-01')::integer as first_day,
    (last_date - date '1970-01-01')::integer as last_day,
    detail,
    action in ('excluded', 'held') or rule = 'gap' as blanks,
    action = 'held' as holds,
    coalesce(doubts_move, false) as doubts_move
from internal.findings
where ticker = ?
order by rule <> 'bad_range', date
