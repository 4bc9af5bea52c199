-- One row per ticker, quantity, horizon and model. Reads scoreboard.
select
    ticker, model, quantity, horizon,
    case when model = 'naive' then 'yardstick' else verdict end as verdict,
    rmse, naive_rmse, rmse_vs_naive, ratio_low, ratio_high, mae, hit_rate, cover80, cover95, n, remark
from scoreboard
where ticker is not null and ticker not in $others and mode = $mode
order by ticker, quantity <> 'ret', quantity, horizon, model <> 'naive', model
