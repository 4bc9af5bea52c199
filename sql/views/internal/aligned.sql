-- One row per bar of `summed`, with `overnight` and `market`. Formulas run this too, on the sums
-- that were known at each close.
select
    * exclude (total, n, left_out),
    ret - intraday as overnight,
    case
        when left_out and ret is not null then (total / 1e15 - ret) / nullif(n - 1, 0)
        else total / 1e15 / nullif(n, 0)
    end as market
from internal.summed
