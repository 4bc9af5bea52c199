-- One row per risk forecast whose result is known: what its holdings gained from origin to target.
-- Reads internal.risk, risk_holdings, daily, tickers, calendar_days and findings.
with legs as materialized (
    select portfolio, origin, horizon, mode, run_id, place, ticker, power, worth, origin_closes_at, target_closes_at
    from internal.risk
    join internal.risk_holdings using (portfolio, origin, mode, run_id)
    where mode <> 'current'
),

closes as materialized (
    select ticker, date, (epoch(date) + close_time)::bigint as closes_at, adj_close
    from internal.daily
    where ticker in (select ticker from legs) and adj_close > 0
),

-- A ticker's price is known until its first missing bar is due. A retired one keeps its last price.
known as (
    select ticker, if(retired, 'infinity'::double, following.closes_at) as until
    from (select ticker, max(date) as date from closes group by all)
    join internal.tickers using (ticker)
    join internal.calendar_days newest using (calendar, date)
    join internal.calendar_days following
        on following.calendar = tickers.calendar and following.is_open
        and following.day_number = newest.day_number + 1
),

spans as materialized (
    select
        spans.*,
        at_origin.date as first_date,
        at_target.date as last_date,
        ln(at_target.adj_close / at_origin.adj_close) as move
    from (select distinct ticker, origin_closes_at, target_closes_at from legs) spans
    asof join closes at_origin
        on at_origin.ticker = spans.ticker and at_origin.closes_at <= origin_closes_at
    asof join closes at_target
        on at_target.ticker = spans.ticker and at_target.closes_at <= target_closes_at
),

moves as (
    select spans.*
    from spans
    join known using (ticker)
    anti join (from internal.findings where doubts_move or action = 'held') doubted
        on doubted.ticker = spans.ticker and doubted.date > first_date and doubted.date <= spans.last_date
    where target_closes_at < until
),

by_holding as (
    select
        portfolio, origin, horizon, mode, run_id, place,
        any_value(worth) * (exp(sum(power * move)) - 1) as pnl,
        count(move) = count(*) as is_known,
        bool_or(last_date > first_date) as has_new_bar
    from legs
    left join moves using (ticker, origin_closes_at, target_closes_at)
    group by portfolio, origin, horizon, mode, run_id, place
)

select portfolio, origin, horizon, mode, run_id, sum(pnl order by place) as pnl
from by_holding
group by all
having bool_and(is_known) and bool_or(has_new_bar)
