-- One row per jump in the adjusted close that is the size of one of the ticker's listed splits.
-- Either direction counts, since a source may also apply a split twice, or to a few bars only.
-- Reads `unexplained`, `scope`, internal.bars and calendar_days.
with splits as (
    select ticker, date as split_date, day_number as split_day, split as ratio, abs(ln(split)) as size
    from internal.bars
    join scope using (ticker)
    join internal.calendar_days using (calendar, date)
    where split >= 1.04 or split between 1e-9 and 0.96
),

same_size as (
    select
        *,
        abs(day_number - split_day) as days_away,
        abs(abs(jump) - size) as misfit,
        date = split_date and jump * ln(ratio) < 0 as as_listed
    from unexplained
    join splits using (ticker)
    where if(
        size > 0.21,
        abs(jump) > 0.15 and misfit < least(0.15 + size / 10, size / 3) and (days_away <= 60 or size > 1),
        -- A stock dividend is the size of an ordinary move, so it must stand out on its own day.
        as_listed and abs(jump) > 5 * usual_move and misfit < size / 3
    )
    qualify row_number() over (partition by ticker, date order by days_away > 5, misfit, days_away, split_date) = 1
),

-- The further a jump is from the split's day, the more evidence it needs.
judged as (
    select
        *,
        case
            when as_listed then true
            when days_away <= 5 and size > 0.6 then size > 1 or traded is not true
            -- A small split is matched once: moves of its size are not rare.
            when days_away <= 5 then traded is not true and date = arg_min(date, (days_away, date))
                filter (as_listed or traded is not true) over (partition by ticker, split_date)
            else surprising and misfit < 0.03 + 3 * usual_move and if(
                size > 0.6, traded is not true or day_range < size / 8, not traded and wide is not true
            )
        end as matches
    from same_size
),

-- A step that is undone within ten bars is repaired together with the step back, whatever the volume.
paired as (
    select one.ticker, one.date
    from judged one
    join judged other using (ticker, split_date)
    where one.jump * other.jump < 0
        and abs(one.position - other.position) <= 10
        and (other.matches or (one.size > 0.6 and abs(one.position - other.position) <= 2))
),

-- A rescale waits for the next bar, unless the split is of this very day or a step is being undone.
matched as (
    select *, is_last and not as_listed and in_pair is null as too_new
    from judged
    left join (select distinct *, true as in_pair from paired) using (ticker, date)
    where matches or in_pair
)

select
    ticker,
    date,
    date as last_date,
    if(too_new, 'held', 'repaired') as action,
    format('the adjusted close jumps by the {:g}-for-1 split of {}; ', ratio, split_date)
        || if(too_new, 'the next bar will show which price is right', 'earlier prices are rescaled') as detail,
    if(too_new, 'bar', null) as leaves_out,
    if(too_new, null, sign(jump) * size) as adj_shift,
    if(too_new or abs(adjustment) >= size / 2, null, sign(jump) * size) as price_shift
from matched
