-- One row per portfolio and holding: its part in the newest value, risk and result.
select
    portfolio, ticker, shares, price, price_date, quoted_in, value, weight, risk_share, pnl,
    coalesce(state, 'not fetched') as state
from internal.contributions
left join (select ticker, state from main.tickers) using (ticker)
