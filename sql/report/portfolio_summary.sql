-- One row per portfolio: its newest result and risk. Reads portfolios, contributions and risk.
with largest as (
    select
        portfolio,
        arg_max(ticker, risk_share) as riskiest,
        max(risk_share) as risk_share,
        list(ticker order by ticker) filter (pnl is null) as left_out
    from contributions
    group by portfolio
),

due as (
    select portfolio, target as origin, max(pnl) as pnl, max(var95) as var95, max(var99) as var99
    from risk
    where horizon = 1 and target > $day - 15
    group by all
)

-- While a holding's result is missing, that of the others is set against the value at risk.
select
    portfolios.*, riskiest, risk_share, left_out,
    due.pnl is not null as is_whole,
    -coalesce(due.pnl, if(left_out is null, null, last_pnl)) > due.var95 as beyond_95,
    -coalesce(due.pnl, if(left_out is null, null, last_pnl)) > due.var99 as beyond_99
from portfolios
left join largest using (portfolio)
left join due using (portfolio, origin)
qualify horizon = min(horizon) over (partition by portfolio)
order by portfolio
