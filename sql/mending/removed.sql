-- One row per bar that a run put in internal.removed_bars, and per neighbour that is still stored.
select * exclude (run_id, is_neighbour) replace ({now}::timestamptz as stored_at)
from internal.removed_bars removed
where ticker = {ticker} and run_id = {run} and if(
    is_neighbour,
    date in (select date from internal.bars where ticker = {ticker}),
    date between {first}::date and {last}::date
)
