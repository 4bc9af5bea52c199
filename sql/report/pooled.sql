-- One row per quantity, horizon and model, over all tickers. Reads scoreboard.
select
    model, quantity, horizon, case when model = 'naive' then 'yardstick' else verdict end as verdict,
    rmse, naive_rmse, rmse_vs_naive, ratio_low, ratio_high, median_ratio, p, q,
    mae, hit_rate, cover80, cover95, tickers, n, remark
from scoreboard
where ticker is null and mode = $mode
order by quantity <> 'ret', quantity, horizon, model <> 'naive', rmse_vs_naive, model
