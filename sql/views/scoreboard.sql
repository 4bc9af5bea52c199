-- One row per ticker, quantity, model, horizon and mode: errors and a verdict. Ticker NULL pools them.
select
    ticker, model, spec, horizon, mode, n, days, mse,
    sqrt(mse) as rmse,
    mae,
    sqrt(mse / nullif(naive_mse, 0)) as rmse_vs_naive,
    ratio_low,
    ratio_high,
    1 - mse / nullif(naive_mse, 0) as oos_r2,
    hit_rate, cover80, cover95, winkler80, winkler95, p, q, verdict,
    quantity,
    sqrt(naive_mse) as naive_rmse,
    tickers, median_ratio, bouncing, bands_spec, remark
from internal.scoreboard
