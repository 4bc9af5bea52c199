select
    model, horizon, if(model = 'naive', 'yardstick', verdict) as verdict,
    rmse_vs_naive, ratio_low, ratio_high, p, q,
    rmse, mae, hit_rate, cover80, cover95, n
from scoreboard
where ticker is null and mode = $mode
order by horizon, model <> 'naive', rmse_vs_naive
