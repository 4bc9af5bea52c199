-- Marks the changed tickers whose closes are their days' opening prices. Reads internal.bars, and
-- takes the query in closes_that_are_opens.sql.
with without_volume as (
    from internal.bars
    semi join (from internal.tickers where dirty_from is not null or calendar is null) using (ticker)
    where coalesce(volume, 0) = 0 or ticker like '%=X'
),

recognised as (
{recognised}
)

update internal.tickers
set close_is_open = not close_is_open, calendar = null
where (dirty_from is not null or calendar is null) and close_is_open <> (ticker in (from recognised))
