-- One row per ticker, origin and horizon: the return's bands around no change, as each was issued.
select
    ticker, spec, origin, horizon,
    case when live_run = 0 then 'backtest' else 'live' end as mode,
    nullif(live_run, 0) as run_id,
    to_lo80::double as lo80,
    to_hi80::double as hi80,
    to_lo95::double as lo95,
    to_hi95::double as hi95,
    stress::double as stress,
    volatility::double as volatility
from internal.bands
