-- One row per calendar and date: the market's returns that day, and as known at that close.
-- The market is the benchmark, or else every ticker. Whole-number sums are the same in any order.
with by_calendar as materialized (
    select
        calendar,
        date,
        sum(round(ret * 1e15)::bigint) filter (member) as total,
        count(ret) filter (member) as n,
        count(*) filter (member) as bars
    from (select *, coalesce(ticker = $benchmark::varchar, true) as member from internal.daily)
    group by all
),

members as (
    select calendar as other, min(date) as since from by_calendar where bars > 0 group by all
),

same_day as (
    select date, sum(total) / 1e15 as total, sum(n) as n from by_calendar group by all
),

-- The last day of each ticker whose next bars are still to come. One that is no longer fetched, or
-- that is two weeks behind the newest though it was asked for, is taken to have ended.
behind as (
    select calendar as other, last_date, count(*) as tickers
    from internal.tickers
    where (state <> 'unused' or source_calendar is null) and (
        last_date >= (select max(last_date) - 14 from internal.tickers)
        or coalesce(not list_contains($only::varchar[], ticker), false)
    )
    group by all
),

missing as (
    select calendar, date, sum(tickers) as tickers
    from (select calendar, date from by_calendar) own
    join internal.visible_days using (calendar, date)
    join behind using (other)
    where due and last_date < other_date
    group by all
),

known as (
    select
        calendar,
        date,
        sum(seen.total) / 1e15 as total,
        sum(seen.n) as n,
        bool_or(due and other_date >= since) as due,
        coalesce(sum(seen.bars) filter (due), 0) as arrived
    from (select calendar, date from by_calendar) own
    join internal.visible_days using (calendar, date)
    join members using (other)
    left join by_calendar seen(other, other_date) using (other, other_date)
    group by all
)

select
    calendar,
    date,
    $benchmark::varchar is null as leaves_own_out,
    same_day.total,
    same_day.n,
    known.total as known_total,
    known.n as known_n,
    -- A mean waits for half of the other tickers, so that one bad ticker does not stop it.
    case
        when $benchmark::varchar is null then coalesce(missing.tickers > arrived - 1, false)
        else coalesce(due and arrived = 0, true)
    end as waiting
from by_calendar
join same_day using (date)
left join known using (calendar, date)
left join missing using (calendar, date)
