-- One row per fit or forecast of a spec, for the tickers in `asked`, each from its own first day.
-- A fit has horizon 0, and an origin whose forecasts went with a removed bar has -1.
with stored as (
    select ticker, origin, horizon, mode = 'live' as is_live, true as is_made
    from internal.forecasts
    where model = $model and spec = $spec and origin >= $since
    union all
    select ticker, origin, 0, false, status = 'ok'
    from internal.fits
    where model = $model and spec = $spec and origin >= $since
    union all
    select ticker, origin, -1, false, false
    from internal.removed_origins
    where model = $model and spec = $spec and origin >= $since
)

select series, origin - date '1970-01-01' as day, horizon, is_live, is_made
from stored
join asked using (ticker)
where origin - date '1970-01-01' >= first_day
