-- One row per model, horizon and mode on the newest day scored: who broke the 95% band.
select
    target,
    model,
    horizon,
    mode,
    count(*) as n,
    count(*) filter (actual not between lo95 and hi95) as breaches,
    count(*) * 0.05::double as expected,
    list(ticker order by ticker) filter (actual > hi95) as above,
    list(ticker order by ticker) filter (actual < lo95) as below
from main.scores
join internal.specs using (model, spec)
where is_current and lo95 is not null and target = (
    select max(target) from internal.outcomes where target <= (select max(origin) from internal.fits)
)
group by target, model, horizon, mode
order by horizon, model, mode
