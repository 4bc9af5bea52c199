-- One row per model, horizon, mode and regime: how often the bands held.
select
    model,
    horizon,
    mode,
    case when stress < 0.85 then 'calm' when stress > 1.25 then 'stormy' else 'normal' end as regime,
    count(*) as n,
    avg((actual between lo80 and hi80)::integer) as cover80,
    avg((actual between lo95 and hi95)::integer) as cover95
from main.scores
join internal.specs using (model, spec)
where is_current and lo95 is not null
group by model, horizon, mode, regime
