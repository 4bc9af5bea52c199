-- One row per model, spec and ticker that reads an input in internal.changes, with its first such day.
with read as (
    select
        model,
        spec,
        -- A peer, or one of a pool, bears on every ticker.
        if(pool is null and not coalesce(list_contains(peers, ticker), true), ticker, null) as only_ticker,
        min(since) as since
    from internal.changes
    join internal.specs on input = 'bars' or coalesce(list_contains(variables, input), true)
    -- A spec of format 1 may read any peer, but no rescale makes it stale.
    where variables is not null or input in ('bars', 'market')
    group by all
),

by_ticker as (
    select model, spec, only_ticker as ticker, since from read where only_ticker is not null
    union all
    select model, spec, ticker, since
    from read
    join internal.progress using (model, spec)
    where only_ticker is null
)

select model, spec, ticker, min(since) as since from by_ticker group by all
