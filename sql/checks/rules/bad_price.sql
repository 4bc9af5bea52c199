-- One row per bar whose close or adjusted close is not a positive, finite number. Reads `moves`.
select
    ticker,
    date,
    date as last_date,
    if(is_last, 'held', 'excluded') as action,
    'the close or adjusted close is not a positive number, so there is no return' as detail
from moves
where adj_close is null and not close_is_open
