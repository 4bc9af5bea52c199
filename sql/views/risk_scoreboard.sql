-- One row per portfolio, horizon and mode: how often the loss exceeded the value at risk.
select portfolio, horizon, mode, n, breaches95, breaches99, p, p95, zone
from internal.risk_scoreboard
