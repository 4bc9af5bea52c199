-- One row per run of months in which the price only hops among a few coarse ticks.
-- Reads `moves`, `scope`, internal.bars and findings, and the macro in working/is_coarse.sql.
with recent_months as (
    select ticker from moves
    group by ticker, year(date), month(date)
    having count(close) >= 10 and is_coarse(min(abs(close_jump)) filter (abs(close_jump) > 1e-4), min(close), max(close))
),

closes as (
    select
        ticker, date, volume,
        close * price_link as price,
        ln(price / lag(price) over (partition by ticker order by date)) as move
    from internal.bars
    where close > 0 and ticker in (
        from recent_months
        union
        select ticker from internal.findings semi join scope using (ticker) where rule = 'tick_bounce'
    )
),

months as (
    select
        ticker,
        min(date) as first_date,
        max(date) as last_date,
        count(*) as bars,
        count(*) filter (volume = 0) as idle,
        count(*) filter (move > 1e-4) as rises,
        count(*) filter (move < -1e-4) as falls,
        min(abs(move)) filter (abs(move) > 1e-4) as tick,
        is_coarse(tick, min(price), max(price)) and count(distinct price) <= 9 as coarse
    from closes
    group by ticker, year(date), month(date)
),

runs as (
    select *, count(*) filter (not coarse) over (partition by ticker order by first_date) as run from months
)

select
    ticker,
    min(first_date) as date,
    max(runs.last_date) as last_date,
    'noted' as action,
    format(
        'the price bounces by ticks of about {:.1f}% until {}; that can be forecast, but not traded',
        100 * (exp(median(tick)) - 1), max(runs.last_date)
    ) as detail
from runs
where coarse
group by ticker, run
having max(bars) >= 10 and least(sum(rises), sum(falls)) >= 4 and sum(idle) < sum(bars) / 2
