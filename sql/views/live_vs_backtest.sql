-- One row per ticker, model and horizon of the return: live scores beside the backtest's. NULL pools tickers.
select
    live.ticker,
    live.model,
    live.horizon,
    live.n as live_n,
    past.n as backtest_n,
    live.rmse_vs_naive as live_ratio,
    past.rmse_vs_naive as backtest_ratio,
    live.cover95 as live_cover95,
    past.cover95 as backtest_cover95,
    live.ratio_low > past.ratio_high as live_is_worse
from main.scoreboard live
left join main.scoreboard past
    on past.mode = 'backtest'
    and past.spec = live.spec
    and past.ticker is not distinct from live.ticker
    and past.model = live.model
    and past.horizon = live.horizon
where live.mode = 'live' and live.quantity = 'ret'
