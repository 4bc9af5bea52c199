-- One row per run of bars that repeat a price with no new volume: five, or ten with closes alone.
-- Reads `moves` and `scope`.
with repeats as (
    select *, position - row_number() over (partition by ticker order by date) as run
    from moves
    where jump = 0 and no_new_volume
)

select
    ticker,
    min(date) as date,
    max(date) as last_date,
    if(bool_or(is_last), 'held', 'excluded') as action,
    format('the same price, with no new volume, for {} bars to {}', count(*), max(date)) as detail,
    'bar' as leaves_out
from repeats
group by ticker, run
having count(*) >= if(count(volume) > 0, 5, 10)
    -- A price that has never moved is a constant, not a feed that stopped.
    and (min(position) > 2 or ticker in (select ticker from scope where since > first_date))
