-- One row per ticker and model: its newest fit. Reads fits and scoreboard.
select
    ticker, model, status, origin, r2, oos_r2, sigma, ljung_box_p, penalty, n,
    concat_ws('; ', reason, note, case when explanatory then 'explanatory' end) as remark
from fits
left join (
    select ticker, model, spec, oos_r2 from scoreboard where horizon = $near and mode = $mode
) using (ticker, model, spec)
where ticker not in $others
order by ticker, model <> 'naive', model
