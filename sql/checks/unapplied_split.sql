-- One row per jump in the adjusted close that is the size of a split listed within five bars.
-- Either direction counts, since a source may also apply a split twice, or to a few bars only.
with splits as (
    select ticker, date, split, abs(ln(split)) as size, position
    from moves
    where split >= 1.24 or split between 1e-9 and 0.81
)

select
    jumps.ticker,
    jumps.date,
    jumps.date as last_date,
    'repaired' as action,
    format(
        'the adjusted close jumps by the {:g}-for-1 split of {}; earlier prices are rescaled',
        split, splits.date
    ) as detail,
    sign(jump) * size as adj_shift,
    if(abs(close_jump - jump) < size / 2, sign(jump) * size, 0) as price_shift
from jumps
join splits on jumps.ticker = splits.ticker and abs(jumps.position - splits.position) <= 5
where abs(abs(jump) - size) < least(0.15 + size / 10, size / 3)
    -- On the day itself, the size is evidence enough. On another, it must not be a traded move.
    and ((jumps.date = splits.date and jump * ln(split) < 0) or size > 1 or traded is not true)
    -- A small split is matched once: moves of its size are not rare.
qualify row_number() over (partition by jumps.ticker, jumps.date order by abs(abs(jump) - size)) = 1
    and (size > 0.6 or row_number() over (
        partition by splits.ticker, splits.date order by abs(jumps.position - splits.position), jumps.date
    ) = 1)
