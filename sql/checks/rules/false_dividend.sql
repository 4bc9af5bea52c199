-- One row per move that a false distribution has spoilt: the adjusted close leaps while the close
-- stays, or leaves the close on the newest bar or for a few bars, or a dividend is listed twice.
-- Reads `unexplained`, `moves`, `new_findings` and internal.seams.
with no_fall as materialized (
    from unexplained
    anti join internal.seams using (ticker, date)
    where abs(close_jump) < abs(adjustment) / 4 + if(close_jump * adjustment > 0, 3 * usual_move, 0)
        -- No distribution lowers the adjusted close, so a step down needs less evidence.
        and case
            when adjustment < 0 then adjustment < -0.03
            when close_jump < adjustment / 2 then jump > greatest(0.03, 4 * usual_move)
            else jump > greatest(0.05, 4 * usual_move, least(0.1, 10 * usual_move))
        end
),

-- If the close falls on the day before or after, the dividend may be that day's.
fall_beside as (
    select beside.ticker, beside.date
    from no_fall
    join moves beside on beside.ticker = no_fall.ticker and abs(beside.position - no_fall.position) = 1
    where no_fall.adjustment > 0
        and -beside.jump between no_fall.adjustment / 2 and no_fall.adjustment * 2
        and abs(beside.adjustment) < 0.03
),

paid as materialized (
    from moves where dividend_yield > 0.004 and adjustment > 0.004
),

-- Of two equal dividends, one is believed only if the close falls clearly more on its day.
listed_twice as (
    select one.ticker, one.date, if(one.close_jump > other.close_jump, one.adjustment, null) as adj_shift
    from paid one
    join paid other on other.ticker = one.ticker and abs(other.position - one.position) in (1, 2)
    where abs(one.dividend / other.dividend - 1) < 0.01 and one.close_jump > other.close_jump - one.adjustment / 2
),

-- Steps of the adjusted close against the close, larger than rounding to cents can make.
unlisted as materialized (
    from moves
    anti join (from new_findings where rule not in ('gap', 'bad_range')) using (ticker, date)
    where dividend is null and split is null and abs(adjustment) > 0.005 + 0.02 / least(close, adj_close)
),

-- No distribution is ever taken back. If only the close leapt, the returns are sound.
taken_back as (
    select one.ticker, one.date, one.adjustment
    from unlisted one
    join unlisted other on other.ticker = one.ticker and abs(other.position - one.position) <= 20
    where abs(one.adjustment + other.adjustment) < abs(one.adjustment - other.adjustment) / 20
        and 3 * (abs(one.jump) + abs(other.jump)) > abs(one.close_jump) + abs(other.close_jump)
),

-- The newest adjusted close is the close itself. One that has only now left it is wrong, or the close is.
newly_apart as (
    from unlisted
    anti join internal.seams using (ticker, date)
    where is_last and abs(close_jump) < 0.15 and abs(ln(adj_close / close) - adjustment) < 1e-4
),

spoilt as (
    select ticker, date, adjustment as adj_shift, 1 as rank, format(
        'the adjusted close moves {:+.0f}% and the close {:+.0f}%, so the adjustment cannot be right',
        100 * (exp(jump) - 1), 100 * (exp(close_jump) - 1)
    ) as cause
    from no_fall
    union all
    select ticker, date, null, 0, format(
        'the newest adjusted close is {:+.1f}% from the close, with no dividend', 100 * (adj_close / close - 1)
    )
    from newly_apart
    union all
    select ticker, date, adj_shift, 2, 'the same dividend is listed twice within three bars' from listed_twice
    union all
    select ticker, date, null, 3, 'the close falls as if the dividend of the bar beside it were this day''s' from fall_beside
    union all
    select ticker, date, adjustment, 2, 'the adjusted close leaves the close and comes back, with no dividend' from taken_back
)

select
    ticker,
    date,
    date as last_date,
    if(rank = 0, 'held', 'excluded') as action,
    cause || if(rank = 0, '', '; the return is left out') as detail,
    if(rank = 0, 'bar', 'return') as leaves_out,
    true as doubts_move,
    adj_shift
from spoilt
anti join (from new_findings where adj_shift is not null) using (ticker, date)
qualify row_number() over (partition by ticker, date order by rank, adj_shift, cause) = 1
