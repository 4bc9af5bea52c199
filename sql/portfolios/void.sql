-- One row per portfolio, origin and run whose live rows are void, with the reason. Reads
-- internal.risk_holdings, and gives its bars as `origins` to ledger/origin_faults.
with live as materialized (
    select portfolio, origin as valued_on, run_id, ticker, price_date as origin, price as origin_close
    from internal.risk_holdings
    where mode = 'live'
),

origins as materialized (
    select distinct ticker, origin, run_id, origin_close from live
)

select portfolio, valued_on, run_id, min(ticker || ': ' || fault)
from live
join (
{faults}
) using (ticker, origin, run_id, origin_close)
where fault is not null
group by all
