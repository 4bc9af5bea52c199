select
    ticker, model, horizon, if(model = 'naive', 'yardstick', verdict) as verdict,
    rmse_vs_naive, ratio_low, ratio_high,
    rmse, mae, hit_rate, cover80, cover95, n
from scoreboard
semi join (from tickers where state <> 'unused') using (ticker)
where mode = $mode
order by ticker, horizon, model <> 'naive', model
