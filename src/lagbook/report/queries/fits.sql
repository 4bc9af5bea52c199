select
    ticker, model, status, r2, oos_r2, sigma, ljung_box_p, penalty, fits.n,
    concat_ws('; ', fits.reason, note, if(explanatory, 'explanatory', null)) as remark
from fits
semi join (from tickers where state <> 'unused') using (ticker)
left join (from scoreboard where horizon = $near and mode = $mode) using (ticker, model)
order by ticker, model <> 'naive', model
