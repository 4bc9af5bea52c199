-- One row per move of 16% or more, with what is usual over the 20 bars before it.
with large as (
    from moves where abs(jump) > 0.15
),

usual as (
    select
        back.ticker,
        back.date,
        if(count(jump) >= 5, avg(least(abs(jump), 0.25)) filter (jump is not null), 0.02) as move,
        avg(ln(high / low)) filter (low > 0 and high > low) as range,
        median(nullif(volume, 0)) as volume
    from (select ticker, date, unnest(range(position - 20, position)) as position from large) back
    join moves using (ticker, position)
    group by all
)

select
    ticker, date, position, jump, close_jump, is_last,
    usual.move as usual_move,
    abs(jump) > 8 * usual.move as surprising,
    -- A real crash or bid is traded: heavy volume, with a wide range unless the volume is huge.
    -- A split raises volume only by its ratio. NULL when the bars do not say.
    case when usual.range is not null or usual.volume is not null then
        abs(jump) < ln(20)
        and coalesce(large.volume >= usual.volume * greatest(2, 1.5 * exp(-jump)), true)
        and coalesce(
            large.high >= large.low * exp(2 * usual.range)
            or large.volume >= 4 * usual.volume * greatest(1, exp(-jump)),
            false
        )
    end as traded
from large
join usual using (ticker, date)
