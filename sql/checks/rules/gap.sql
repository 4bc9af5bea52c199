-- One row per bar that follows missing trading days. Reads `moves`.
select
    ticker,
    date,
    date as last_date,
    'noted' as action,
    format(
        '{} trading day{} missing before this one, so its move is not a daily return',
        days_missing, if(days_missing = 1, ' is', 's are')
    ) as detail,
    'return' as leaves_out
from moves
where days_missing > 0
