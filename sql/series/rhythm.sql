-- One row per variable of one series in internal.series: its usual and its longest ordinary gap
-- between dates, its last date, and when that became known (for a calendar, when it began).
with gaps as (
    select name, date, known_at, date - lag(date) over (partition by name, ticker order by date) as gap
    from internal.series
    where series = ?
)

select
    name,
    median(gap) as usual_gap,
    if(count(gap) >= 2, quantile_disc(gap, 0.99), null) as long_gap,
    max(date) as last_date,
    coalesce(epoch(max(known_at)), epoch(max(date))) as last_known
from gaps
group by name
order by name
