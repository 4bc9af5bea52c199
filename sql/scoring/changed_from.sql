-- One row per numbered spec and ticker in internal.unscored, with its first such target.
select number as model, series, min(since) - date '1970-01-01' as since
from internal.unscored
join numbered_tickers using (ticker)
join numbered_specs own
    on coalesce(unscored.model = own.model, true) or (unscored.model = 'naive' and quantity <> 'ret')
group by all
