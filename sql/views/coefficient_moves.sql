-- One row per identified coefficient with an error, beside its value at least four weeks earlier.
select
    now.ticker,
    now.model,
    now.term,
    now.origin,
    now.estimate,
    max(past.origin) as earlier_origin,
    arg_max(past.estimate, past.origin) as earlier_estimate,
    (now.estimate - arg_max(past.estimate, past.origin)) / now.std_error as errors_moved
from main.coefficients now
join internal.coefficients past using (ticker, model, spec, term)
where now.identified and past.identified and now.std_error > 0 and past.origin <= now.origin - 28
group by now.ticker, now.model, now.term, now.origin, now.estimate, now.std_error
