-- One row per ticker, quantity and day of the charts: what happened, beside the yardstick's forecast
-- and bands. Reads scores, `chart_tickers` and `chart_models`.
select series, target - $first as slot, channel, actual, value, lo95, hi95
from scores
join chart_tickers using (ticker)
join chart_models using (model, spec)
where model = 'naive' and horizon = $near
    and origin >= $first - 15 - 2 * $near and target between $first and $day
