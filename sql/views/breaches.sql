-- One row per model of the return, horizon and mode on the newest day scored: who broke the 95% band.
select
    target, model, horizon, mode,
    count(*) as n,
    count(*) filter (is_above or is_below) as breaches,
    count(*) * 0.05::double as expected,
    list(ticker order by ticker) filter (is_above) as above,
    list(ticker order by ticker) filter (is_below) as below
from internal.breaches
group by target, model, horizon, mode
order by horizon, model, mode
