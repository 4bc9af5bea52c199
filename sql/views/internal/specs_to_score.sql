-- One row per current spec that forecasts, with the spec of its quantity's yardstick.
select own.model, own.spec, own.quantity, coalesce(yardstick.spec, '') as yardstick
from internal.specs own
left join internal.specs yardstick
    on yardstick.is_current and yardstick.model = 'naive' and yardstick.quantity = own.quantity
where own.is_current and own.quantity is not null
