-- One row per concern about the newest fits of the tickers in use. Reads fits and tickers.
with in_use as (
    select ticker, model, status, code, fits.reason
    from main.fits
    join main.tickers using (ticker)
    semi join (select unnest($models::varchar[]) as model, unnest($tickers::varchar[]) as ticker)
        using (model, ticker)
    where state not in ('unused', 'retired') and code is distinct from 'held'
),

-- A default model that a workspace has no data for, such as one of volume, troubles nobody.
never_made as (
    select model, mode(reason order by reason) as reason
    from in_use
    group by model
    having count(*) filter (status = 'ok' or code = 'waiting') = 0
        and not (list_contains($optional::varchar[], model) and bool_and(code = 'no_data'))
)

select 'model_not_fitted', null, model, 'no ticker has a fit: ' || reason, 'problem'
from never_made
union all
select if(code = 'waiting', 'waiting', 'fit_failed'), ticker, model, reason,
    if(list_contains($faults::varchar[], code), 'problem', 'notice')
from in_use
where (status = 'failed' or code = 'waiting') and model not in (select model from never_made)
