-- One row per bar of `checked_bars`, with the features that need no other ticker. The night and a
-- caller's frame both run this. They are not stored, since a logarithm hardly compresses.
with logs as (
    select
        * exclude (follows_on, previous_adj_close, usual_volume),
        case when follows_on and adj_close > 0 and previous_adj_close > 0
            then ln(adj_close / previous_adj_close) end as ret,
        case when open > 0 and close > 0 then ln(close / open) end as intraday,
        case when low > 0 and high >= low then ln(high / low) end as hl_range,
        case when volume > 0 and usual_volume > 0 then ln(volume / usual_volume) end as rel_volume
    from internal.checked_bars
)

select
    *,
    -- The overnight gap with Garman and Klass's variance, or on closes alone the size of the return.
    -- A day without a move counts as one basis point, so that its log exists.
    case
        when ret is null then null
        when intraday is null or hl_range is null then greatest(abs(ret), 1e-4)
        else greatest(1e-4, sqrt(
            (ret - intraday) * (ret - intraday)
            + greatest(0, hl_range * hl_range / 2 - (2 * ln(2) - 1) * (intraday * intraday))
        ))
    end as volatility
from logs
