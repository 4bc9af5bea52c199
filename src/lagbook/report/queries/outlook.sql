select
    ticker, origin_close,
    near.lo95 as near_lo95, near.lo80 as near_lo80, near.hi80 as near_hi80, near.hi95 as near_hi95,
    far.lo95 as far_lo95, far.lo80 as far_lo80, far.hi80 as far_hi80, far.hi95 as far_hi95,
    stress, origin
from (from outlook where model = 'naive' and horizon = $near) near
left join (
    select ticker, lo95, lo80, hi80, hi95 from outlook where model = 'naive' and horizon = $far
) far using (ticker)
semi join (from tickers where state <> 'unused') using (ticker)
order by ticker
