-- One row per portfolio, horizon and mode: its results, and how many broke each limit. Reads the view `risk`.
select
    portfolio, horizon, mode,
    count(*) as n,
    count(*) filter (-pnl > var95) as breaches95,
    count(*) filter (-pnl > var99) as breaches99
from main.risk
where pnl is not null
group by all
