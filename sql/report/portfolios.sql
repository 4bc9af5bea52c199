-- One row per portfolio and horizon: today's holdings at the newest close. Reads portfolios.
select
    portfolio, horizon, origin, currency, value, gross, last_pnl, var95, var99, es975,
    lo95 as value_lo95, hi95 as value_hi95, beta
from portfolios
order by portfolio, horizon
