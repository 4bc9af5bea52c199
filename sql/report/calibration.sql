-- One row per mode, horizon and regime: how often the price ranges held. Reads calibration.
select mode, horizon, regime, cover80, cover95, n
from calibration
semi join scoreboard using (horizon)
where model = 'naive'
order by mode desc, horizon, regime
