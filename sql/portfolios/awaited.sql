-- One row per ticker whose prices a live row's result still waits for. After a month it waits in
-- vain. Reads internal.risk, risk_outcomes, risk_holdings and tickers.
select distinct ticker
from internal.risk
anti join internal.risk_outcomes using (portfolio, origin, horizon, mode, run_id)
join internal.risk_holdings using (portfolio, origin, mode, run_id)
join internal.tickers using (ticker)
where mode = 'live'
    and last_date < target
    and target > (select max(last_date) - 31 from internal.tickers)
order by ticker
