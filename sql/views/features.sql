-- One row per ticker and date: checked prices, returns and lags.
select
    ticker, date, open, high, low, close, adj_close, volume, dividend, split,
    ret, intraday, overnight, hl_range, rel_volume, market,
    lag(ret, 1) over bars as ret_lag1,
    lag(ret, 2) over bars as ret_lag2,
    lag(ret, 3) over bars as ret_lag3,
    lag(ret, 4) over bars as ret_lag4,
    lag(ret, 5) over bars as ret_lag5,
    volatility
from internal.aligned
window bars as (partition by ticker order by date)
