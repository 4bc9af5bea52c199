-- One row per portfolio, horizon and mode: losses beyond the value at risk. Reads risk_scoreboard.
select portfolio, horizon, mode, zone, n, breaches95, p95, breaches99, p
from risk_scoreboard
order by portfolio, horizon, mode desc
