-- One row per row of `changed_bars` for some tickers, with what its features are computed from.
select
    series,
    day as position,
    follows_on,
    coalesce(columns(['open', 'high', 'low', 'close', 'adj_close', 'volume'])::double, 'nan')
from changed_bars
where series >= $first and series < $end
