-- One row per jump of about 100 times, as when pence and pounds are mixed.
-- Reads `unexplained`, `moves` and internal.accepted.
with flips as (
    select *, sum(sign(jump)) over (partition by ticker order by date) as unit
    from unexplained
    where abs(abs(jump) - ln(100)) < 0.3
),

bars_in_unit as (
    select moves.ticker, coalesce(unit, 0) as unit, count(*) as bars
    from (from moves semi join flips using (ticker)) moves
    asof left join flips on flips.ticker = moves.ticker and moves.date >= flips.date
    group by all
),

newest as (
    select ticker, max(date) as newest_date, max(position) as newest_position
    from moves semi join flips using (ticker)
    group by all
),

-- A history is not rescaled on the word of a few new bars, unless they return to its usual unit.
judged as (
    select
        flips.*,
        newest_date,
        date = max(date) over (partition by flips.ticker)
            and newest_position - position < 4
            and entered.bars < left_behind.bars
            and (flips.ticker, date) not in (select ticker, date from internal.accepted) as too_new
    from flips
    join newest using (ticker)
    join bars_in_unit entered using (ticker, unit)
    join bars_in_unit left_behind on left_behind.ticker = flips.ticker and left_behind.unit = flips.unit - sign(jump)
)

select
    ticker,
    date,
    if(too_new, newest_date, date) as last_date,
    if(too_new, 'held', 'repaired') as action,
    if(
        too_new,
        format(
            'the price has been 100 times too {} since {}; if that lasts five bars, it is taken as a change of unit',
            if(jump > 0, 'large', 'small'), date
        ),
        'the price changes unit by 100 times; earlier prices are rescaled'
    ) as detail,
    if(too_new, 'bar', null) as leaves_out,
    if(too_new, null, sign(jump) * ln(100)) as adj_shift,
    if(too_new or abs(adjustment) >= 1, null, sign(jump) * ln(100)) as price_shift
from judged
