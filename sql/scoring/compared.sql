-- One row per forecast that two specs both made and that has come due, with the second one as the
-- yardstick. Reads the view `paired_scores` and internal.scored_findings.
select
    0::smallint as model, series, horizon,
    mode = 'live' as is_live,
    (origin - date '1970-01-01')::integer as origin,
    (target - date '1970-01-01')::integer as target,
    value, actual,
    other_value as naive,
    coalesce(other_width95, 'nan') as spread,
    exists (
        from internal.scored_findings bounce
        where bounces and bounce.ticker = paired.ticker and date <= paired.target and last_date >= paired.origin
    ) as bounces
from main.paired_scores paired
join (select unnest($tickers::varchar[]) as ticker, unnest(range(len($tickers))) as series) using (ticker)
where paired.model = $model and spec = $spec and other_model = $other_model and other_spec = $other_spec
