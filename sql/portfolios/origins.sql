-- One row per origin and horizon that $portfolio has a backtest row for, or a live one that is not
-- void. Reads internal.risk and void_risk.
select origin - date '1970-01-01' as origin, horizon, mode = 'live' as is_live
from internal.risk
anti join (select *, 'live' as mode from internal.void_risk) using (portfolio, origin, mode, run_id)
where portfolio = $portfolio and mode <> 'current'
