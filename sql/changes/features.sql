-- One row per input and ticker that differs between `replaced` and internal.daily, with its first
-- such day. 'bars' stands for all that a rescale leaves alone. Differences within $noise are none.
with rewritten as (
    select daily.*
    from internal.daily
    join outdated using (ticker)
    where date >= dirty_from and ticker in (select ticker from replaced)
),

compared as (
    select
        ticker,
        date,
        ln(new.adj_close / old.adj_close) as adj_shift,
        ln(new.close / old.close) as price_shift,
        abs(new.volume - old.volume) > $noise * old.volume as volume_moved,
        old.date is null
            or new.date is null
            or old.calendar <> new.calendar
            or old.close_time <> new.close_time
            or (old.adj_close is null) <> (new.adj_close is null)
            or coalesce(abs(new.ret - old.ret) > $noise, new.ret is distinct from old.ret)
            or coalesce(abs(new.intraday - old.intraday) > $noise, new.intraday is distinct from old.intraday)
            or coalesce(abs(new.hl_range - old.hl_range) > $noise, new.hl_range is distinct from old.hl_range)
            or coalesce(abs(new.rel_volume - old.rel_volume) > $noise, new.rel_volume is distinct from old.rel_volume)
            -- A move across a gap is no return, but it is scored.
            or abs(adj_shift - lag(adj_shift ignore nulls) over (partition by ticker order by date)) > $noise
            as bar_moved,
        old.split is distinct from new.split as split_moved,
        coalesce(abs(new.dividend - old.dividend) > $noise * old.dividend, new.dividend is distinct from old.dividend)
            as dividend_moved
    from replaced old
    full join rewritten new using (ticker, date)
),

first_days as (
    select
        ticker,
        min(date) filter (bar_moved) as bars,
        min(date) filter (abs(adj_shift) > $noise) as adj_close,
        min(date) filter (abs(price_shift) > $noise) as price,
        min(date) filter (volume_moved) as volume,
        min(date) filter (split_moved) as split,
        min(date) filter (dividend_moved) as dividend
    from compared
    group by ticker
),

by_input as (
    select
        unnest(['bars', 'adj_close', 'open', 'high', 'low', 'close', 'volume', 'split', 'dividend']) as input,
        ticker,
        unnest([bars, adj_close, price, price, price, price, volume, split, dividend]) as since
    from first_days
)

select input, ticker, since from by_input where since is not null
union all
select 'bars', ticker, dirty_from from outdated where ticker not in (select ticker from replaced)
