-- One row per model that forecasts, and per quantity's yardstick. Reads models.
select model, spec, quantity
from models
where is_current and quantity is not null
order by quantity <> 'ret', quantity, model <> 'naive', model
