-- One row per ticker and model: the newest fit under the current settings.
with newest as (
    select ticker, model, spec, newest_fit as origin, explanatory
    from internal.progress
    join internal.specs using (model, spec)
    where is_current and (model <> 'naive' or quantity = 'ret')
)

select
    ticker, model, spec, origin, status, reason, note, explanatory, n,
    r2, adj_r2, rss, rmse, sigma, loglik, aic, bic, ljung_box_p, penalty, run_id, code
from internal.fits
join newest using (ticker, model, spec, origin)
