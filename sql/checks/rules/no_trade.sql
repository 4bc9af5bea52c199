-- One row per run of bars that stand, without a trade, far from the last traded price.
-- Reads `unexplained`, `moves` and `scope`.
with leaps as (
    select leap.* from unexplained leap
    join moves before on before.ticker = leap.ticker and before.position = leap.position - 1
    where abs(leap.jump) > 0.22 and leap.volume = 0 and leap.day_range = 0 and before.volume > 0
),

runs as (
    select leaps.ticker, leaps.date, leaps.jump, next_move.jump as way_back, next_move.date_before as last_date
    from leaps
    asof left join (from moves semi join leaps using (ticker) where volume > 0 or abs(jump) > 0.01) next_move
        on next_move.ticker = leaps.ticker and next_move.position > leaps.position
)

select
    ticker,
    date,
    coalesce(runs.last_date, scope.last_date) as last_date,
    if(runs.last_date is null, 'held', 'excluded') as action,
    format('the price moves {:+.0f}% without a trade, and is left out until it trades', 100 * (exp(jump) - 1)) as detail,
    'bar' as leaves_out,
    coalesce(abs(jump + way_back) > abs(jump) / 2, true) as doubts_move
from runs
join scope using (ticker)
