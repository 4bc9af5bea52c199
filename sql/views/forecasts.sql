-- One row per ticker, model, spec, origin and horizon: the ledger, which is only ever added to.
select
    ticker, model, spec, origin, horizon, target, mode, run_id, origin_close, ret,
    origin_close * exp(ret) as price,
    ret + to_lo80 as lo80,
    ret + to_hi80 as hi80,
    ret + to_lo95 as lo95,
    ret + to_hi95 as hi95,
    stress::double as stress
from internal.forecasts
