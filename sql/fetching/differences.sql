-- One row per ticker of `incoming` that would change returns which `bars` has from the same source.
with returns as (
    select
        ticker,
        date,
        ln(new.adj_close / lag(new.adj_close) over days) as new_return,
        ln(old.adj_close * old.adj_link / lag(old.adj_close * old.adj_link) over days) as old_return
    from incoming new
    join internal.bars old using (ticker, date)
    where source = $source and new.adj_close > 0 and old.adj_close > 0
    window days as (partition by ticker order by date)
)

select
    ticker,
    max(date) as last_changed,
    bool_or(abs(new_return) - abs(old_return) > $jump) as adds_jump
from returns
where abs(new_return - old_return) > $change
group by all
