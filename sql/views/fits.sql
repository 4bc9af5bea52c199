-- One row per ticker and model: the newest fit under the current settings.
with newest as (
    select ticker, model, spec, max(origin) as origin
    from internal.fits
    join internal.specs using (model, spec)
    where is_current
    group by ticker, model, spec
)

select
    ticker, model, spec, origin, status, reason, note, explanatory, n,
    r2, adj_r2, rss, rmse, sigma, loglik, aic, bic, ljung_box_p, penalty, run_id
from internal.fits
join newest using (ticker, model, spec, origin)
join internal.specs using (model, spec)
