-- One row per bar of `paired`, with the features that need no other ticker. The night and a caller's
-- frame both run this.
select
    * exclude (follows_on, previous_adj_close),
    if(follows_on and adj_close > 0 and previous_adj_close > 0,
        ln(adj_close / previous_adj_close), null) as ret,
    if(open > 0 and close > 0, ln(close / open), null) as intraday,
    if(low > 0 and high >= low, ln(high / low), null) as hl_range,
    case when volume > 0 and count(volume) over month = 20 and sum(volume) over month > 0 then
        ln(volume / (sum(volume) over month / 20))
    end as rel_volume,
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
window month as (partition by ticker order by date rows between 20 preceding and 1 preceding)
