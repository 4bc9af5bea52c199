-- One row per ticker, model and day of the charts: the forecast for that day.
-- Reads `chart_tickers`, `chart_models` and internal.forecasts, since `forecasts` would join the bands.
select series, target - $first as slot, channel, value
from internal.forecasts
join chart_tickers using (ticker)
join chart_models using (model, spec)
where model <> 'naive' and horizon = $near
    and origin >= $first - 15 - 2 * $near and target between $first and $day
