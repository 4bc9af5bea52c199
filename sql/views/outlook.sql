-- One row per ticker, model and horizon: the newest forecast, with its bands as prices.
with newest as (
    select ticker, model, spec, max(origin) as origin
    from internal.forecasts
    join internal.specs using (model, spec)
    where is_current
    group by ticker, model, spec
)

select
    ticker, model, spec, origin, horizon, target, mode, origin_close, ret, price,
    origin_close * exp(lo80) as lo80,
    origin_close * exp(hi80) as hi80,
    origin_close * exp(lo95) as lo95,
    origin_close * exp(hi95) as hi95,
    stress
from main.forecasts
join newest using (ticker, model, spec, origin)
