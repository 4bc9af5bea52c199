-- One row per move that is large, oddly adjusted or across a seam, with what is usual over the 20
-- bars before it. Reads `moves` and internal.seams.
with chosen as materialized (
    from moves
    where abs(jump) > if(volume > 0, 0.15, 0.05)
        or (abs(jump) > 0.03 and (split is not null or not is_open))
        or (abs(jump) > 0.06 and high < low * exp(abs(jump) / 2) and abs(ln(adj_close_after / adj_close_before)) < abs(jump) / 3)
        or abs(adjustment) > 0.03
        or (dividend_yield > 0 and (abs(adjustment - dividend_yield) > 0.003 or close_jump < -0.02))
        or (dividend_yield > 0.015 and jump > dividend_yield / 2)
    union
    from moves semi join internal.seams using (ticker, date)
),

usual as (
    select
        back.ticker,
        back.date,
        case
            -- Earlier leaps must not make another look ordinary, unless the price moves by nothing less.
            when count(*) filter (abs(jump) between 1e-4 and 0.35) >= 5
                then avg(least(abs(jump), 0.25)) filter (abs(jump) <= 0.35)
            when count(jump) >= 5 then avg(least(abs(jump), 0.25)) filter (jump is not null)
            else 0.02
        end as move,
        avg(ln(high / low)) filter (low > 0 and high > low) as range,
        median(nullif(volume, 0)) as volume
    from (select ticker, date, unnest(range(position - 20, position)) as position from chosen) back
    left join moves using (ticker, position)
    group by all
)

select
    chosen.*,
    usual.move as usual_move,
    usual.volume as usual_volume,
    abs(jump) > 8 * usual.move as surprising,
    case when low > 0 and high >= low then ln(high / low) end as day_range,
    day_range >= 2 * usual.range as wide,
    not wide and chosen.volume < 2 * usual.volume as quiet,
    -- News that moves a price this far also moves its range or its volume. A price that is locked at
    -- its daily limit has no range, and shows nothing.
    coalesce(
        surprising and chosen.volume > 0 and chosen.volume < 2 * usual.volume
            and day_range > 0 and day_range < abs(jump) / if(wide, 4, 2),
        false
    ) as without_news,
    -- A real crash or bid is traded: heavy volume, with a wide range unless the volume is huge.
    -- A split raises volume only by its ratio. NULL when the bars do not say.
    case
        when close_is_open or (usual.range is null and usual.volume is null) then null
        when abs(jump) >= ln(20) then false
        -- Few real moves are this large, and then much of the move happens within the day.
        when abs(jump) > ln(3.8) and coalesce(day_range < abs(jump) / 6, true) then false
        when chosen.volume >= 4 * usual.volume * greatest(1, exp(-jump)) then true
        when usual.range is null and chosen.volume >= usual.volume * greatest(1.75, 1.15 * exp(-jump)) then null
        else coalesce(wide, false)
            and coalesce(chosen.volume >= usual.volume * greatest(2, 1.5 * exp(-jump)), true)
    end as traded
from chosen
join usual using (ticker, date)
