-- Adds to internal.seams where a file in `incoming` meets other bars without sharing a day.
-- A file of a few days is a nightly update, and is taken to follow on.
-- The caller names a relation that has all of those bars that are not stored.
insert into internal.seams
with lengthened as (
    select ticker from {unmatched} anti join internal.bars using (ticker, date) group by all having count(*) > 5
),

parts as (
    select ticker, min(date) as first, max(date) as last, count(*) as days, count(bars.date) as shared
    from (from incoming semi join lengthened using (ticker)) incoming
    left join internal.bars using (ticker, date)
    group by ticker, incoming.file
),

apart as (
    select ticker, first, last, least(first_date, min(first) over (partition by ticker)) as earliest
    from parts
    left join internal.tickers using (ticker)
    qualify days > 5 and shared = 0
),

found as (
    select ticker, first as date from apart where first > earliest
    union
    select ticker, min(date)
    from apart join internal.bars using (ticker)
    where date > last
    group by ticker, last
    having count(*) > 5
)

select ticker, date, $has_both_closes from found anti join internal.seams using (ticker, date)
