-- One row per jump of about 100 times, as when pence and pounds are mixed.
select
    ticker,
    date,
    date as last_date,
    'repaired' as action,
    'the price changes unit by 100 times; earlier prices are rescaled' as detail,
    sign(jump) * ln(100) as adj_shift,
    if(abs(close_jump - jump) < 1, sign(jump) * ln(100), 0) as price_shift
from unexplained
where abs(abs(jump) - ln(100)) < 0.3
