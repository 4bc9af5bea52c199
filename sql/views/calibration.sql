-- One row per model of the return, horizon, mode and regime: how often the bands held.
select model, horizon, mode, regime, n, in80 / n as cover80, in95 / n as cover95
from internal.calibration
