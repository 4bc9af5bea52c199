-- One row per `checked` bar, with the features that need no other ticker.
select
    * exclude (follows_on),
    if(follows_on, ln(adj_close / lag(adj_close) over bars), null) as ret,
    if(open > 0, ln(close / open), null) as intraday,
    if(low > 0 and high >= low, ln(high / low), null) as hl_range,
    case when volume > 0 and count(volume) over month = 20 and sum(volume) over month > 0 then
        ln(volume / (sum(volume) over month / 20))
    end as rel_volume
from checked
window
    bars as (partition by ticker order by date),
    month as (partition by ticker order by date rows between 20 preceding and 1 preceding)
