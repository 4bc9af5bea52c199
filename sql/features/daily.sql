-- One row per bar of `paired`, with the features that need no other ticker. The night and a caller's
-- frame both run this.
select
    * exclude (follows_on, previous_adj_close, usual_volume),
    if(follows_on and adj_close > 0 and previous_adj_close > 0,
        ln(adj_close / previous_adj_close), null) as ret,
    if(open > 0 and close > 0, ln(close / open), null) as intraday,
    if(low > 0 and high >= low, ln(high / low), null) as hl_range,
    if(volume > 0 and usual_volume > 0, ln(volume / usual_volume), null) as rel_volume,
    -- The overnight gap with Garman and Klass's variance, or on closes alone the size of the return.
    -- A day without a move counts as one basis point, so that its log exists.
    case
        when ret is null then null
        when intraday is null or hl_range is null then greatest(abs(ret), 1e-4)
        else greatest(1e-4, sqrt(
            pow(ret - intraday, 2)
            + greatest(0, pow(hl_range, 2) / 2 - (2 * ln(2) - 1) * pow(intraday, 2))
        ))
    end as volatility
from paired
