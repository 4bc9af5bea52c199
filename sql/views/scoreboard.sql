-- One row per ticker, model, horizon and mode: errors and a verdict. Ticker NULL pools them all.
select
    ticker, model, spec, horizon, mode, n, days, mse,
    sqrt(mse) as rmse,
    mae,
    sqrt(mse / nullif(naive_mse, 0)) as rmse_vs_naive,
    ratio_low,
    ratio_high,
    1 - mse / nullif(naive_mse, 0) as oos_r2,
    hit_rate, cover80, cover95, winkler80, winkler95, p, q, verdict
from internal.scoreboard
