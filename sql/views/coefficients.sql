-- One row per ticker, model and term of the newest fit.
select
    ticker, model, spec, origin, position, term,
    estimate, std_error, t, p, ci_low, ci_high, identified, explanatory
from internal.coefficients
join main.fits using (ticker, model, spec, origin)
order by ticker, model, position
