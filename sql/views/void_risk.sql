-- One row per live risk forecast that was made from a bar that is now wrong or gone.
select
    portfolio, origin, horizon, target, currency, value, gross, var95, var99, es975,
    lo80, hi80, lo95, hi95, beta, run_id, reason
from internal.risk
join internal.void_risk using (portfolio, origin, run_id)
where mode = 'live'
