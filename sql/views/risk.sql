-- One row per portfolio, origin and horizon: its value and risk as forecast, and its result once due.
select
    portfolio, origin, horizon, target, mode, currency, value, gross, var95, var99, es975,
    lo80, hi80, lo95, hi95, beta, pnl, run_id
from internal.risk
anti join (select *, 'live' as mode from internal.void_risk) using (portfolio, origin, mode, run_id)
left join internal.risk_outcomes using (portfolio, origin, horizon, mode, run_id)
where mode <> 'current'
qualify row_number() over (partition by portfolio, origin, horizon order by mode desc, run_id) = 1
