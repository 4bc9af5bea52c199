-- One row per holding of a live risk forecast, as it stood on that night.
select portfolio, origin, run_id, ticker, shares, price, price_date, worth as value
from internal.risk_holdings
where mode = 'live' and shares is not null
