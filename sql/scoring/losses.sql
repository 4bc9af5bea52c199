-- One row per row of `board` and origin, for one model: its squared error less naive's.
-- A pooled row adds up each date first, because tickers move together.
with losses as materialized (
    select ticker, horizon, mode, origin, ret * (ret - 2 * actual) as loss
    from main.scores
    where model = $model and spec = $spec
),

with_pooled as (
    from losses
    union all
    select null, horizon, mode, origin, sum(loss) from losses group by horizon, mode, origin
)

select id::integer as series, (origin - date '1970-01-01')::integer as position, loss
from with_pooled own
join (from board where model = $model) board
    on board.ticker is not distinct from own.ticker
    and board.horizon = own.horizon
    and board.mode = own.mode
