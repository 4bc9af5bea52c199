-- One row per ticker, model, spec and origin: each night's fit, and a backtest's first each month.
select
    ticker, model, spec, origin, status, reason, note, n,
    r2, adj_r2, rss, rmse, sigma, loglik, aic, bic, ljung_box_p, penalty, run_id, code
from internal.fits
