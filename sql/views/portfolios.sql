-- One row per portfolio and horizon: the value and risk of today's holdings at the newest close.
select
    portfolio, origin, horizon, target, currency, value, gross, last_pnl, var95, var99, es975,
    lo80, hi80, lo95, hi95, beta
from internal.risk
join (select portfolio, sum(pnl order by ticker) as last_pnl from internal.contributions group by all)
    using (portfolio)
where mode = 'current'
