-- One row: the trading day that the report is about. Reads fits, tickers and internal.checked_bars.
-- A bar that stands alone after a gap, or lies in the future, may have a mistyped date.
with newest as (
    select least(last_date, (select max(origin) from fits where ticker not in $others)) as date
    from tickers
    where last_date is not null and ticker not in $others
),

with_return as (
    select max(date) as date
    from internal.checked_bars
    where follows_on and previous_adj_close > 0 and ticker not in $others
        and date <= least((select max(date) from newest), $today + 1)
),

believed as (
    select newest.date
    from newest, with_return
    where newest.date <= $today + 1
    group by newest.date, with_return.date
    having newest.date <= with_return.date + 5
        or count(*) > greatest(1, (select count(*) / 2 from newest))
    union all
    from with_return
)

select coalesce(max(date), (select min(date) from newest)) as day from believed
