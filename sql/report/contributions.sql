-- One row per holding, the riskiest first. Reads contributions.
select portfolio, ticker, state, shares, price, quoted_in, price_date, value, weight, risk_share, pnl
from contributions
order by portfolio, risk_share desc, ticker
