-- Adds to internal.breaches who closed outside the return's 95% band on $day. Reads the view `scores`.
insert into internal.breaches
select
    target, model, horizon, mode,
    count(*),
    list(ticker order by ticker) filter (actual > hi95),
    list(ticker order by ticker) filter (actual < lo95)
from main.scores
semi join numbered_specs using (model, spec)
where quantity = 'ret' and target = $day and origin >= $earliest and lo95 is not null
group by target, model, horizon, mode
