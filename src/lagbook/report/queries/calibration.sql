select mode, horizon, regime, cover80, cover95, n
from calibration
where model = 'naive'
order by mode desc, horizon, regime
