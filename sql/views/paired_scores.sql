-- One row per score and other model or spec that made the same forecast, to compare the two.
select
    own.ticker, own.quantity, own.origin, own.horizon, own.target,
    case when own.mode = 'live' and other.mode = 'live' then 'live' else 'backtest' end as mode,
    own.actual, own.model, own.spec, own.value, own.error,
    other.model as other_model,
    other.spec as other_spec,
    other.value as other_value,
    other.error as other_error,
    other.hi95 - other.lo95 as other_width95
from main.scores own
-- Forecasts of a level from before and after a split have different actuals.
join main.scores other using (ticker, quantity, origin, horizon, target, actual)
where own.model <> other.model or own.spec <> other.spec
