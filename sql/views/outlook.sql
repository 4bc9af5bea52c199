-- One row per ticker, model and horizon: the newest forecast of the price, with its bands as prices.
with newest as (
    select ticker, model, spec, newest_forecast as origin
    from internal.progress
    join internal.specs using (model, spec)
    join internal.tickers using (ticker)
    where is_current and quantity = 'ret' and not retired
),

closes as (
    select ticker, date as origin, adj_close, ret as last_ret from internal.daily
)

select
    ticker, model, spec, origin, horizon, target, mode,
    adj_close as origin_close,
    ret,
    adj_close * exp(ret) as price,
    adj_close * exp(lo80) as lo80,
    adj_close * exp(hi80) as hi80,
    adj_close * exp(lo95) as lo95,
    adj_close * exp(hi95) as hi95,
    stress,
    volatility::double as volatility,
    last_ret,
    last_ret / nullif(spread_before, 0) as last_sigmas
from internal.ledger_rows
join newest using (ticker, model, spec, origin)
join closes using (ticker, origin)
where reason is null
