-- One row per ticker of `market_members`, with its dates in days since 1970.
select
    ticker,
    calendar,
    first_date - date '1970-01-01',
    last_date - date '1970-01-01',
    modelled,
    in_market,
    left_out,
    awaited
from internal.market_members
order by ticker
