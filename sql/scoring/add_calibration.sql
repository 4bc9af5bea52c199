-- Adds the return's rows of `arrays` to internal.calibration.
insert into internal.calibration by name
select own.model, horizon, if(is_live, 'live', 'backtest') as mode, regime, n, in80, in95
from arrays
join numbered_specs own on number = arrays.model
where quantity = 'ret'
