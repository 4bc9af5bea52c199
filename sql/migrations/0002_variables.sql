-- Format 2: the user's variables, and the tickers that make up the market.
create table internal.variables (
    step varchar not null,  -- the step that added the entry, and that withdraws it
    name varchar not null,
    known varchar not null,
    sql varchar not null,
    across_tickers boolean not null,
    fingerprint varchar not null,
    default_value double
);

-- Each ticker as it stood when market_days was last brought up to date.
create table internal.market_members (
    ticker varchar not null,
    calendar varchar,
    first_date date,
    last_date date,
    modelled boolean not null,
    in_market boolean not null,
    left_out boolean not null,  -- its own return is left out of its market
    awaited boolean not null,   -- its next bars are still to come
    stale_from date             -- its features have been rebuilt from this day on since
);

-- Format 1 does not name its benchmark here: it is the ticker whose returns are the market's.
insert into internal.market_members
with benchmark as (
    select ticker
    from internal.daily
    join internal.market_days using (calendar, date)
    where not leaves_own_out and abs(ret - total) < 1e-14
    group by all
    order by count(*) desc, ticker
    limit 1
),

mean as (select coalesce(bool_and(leaves_own_out), true) as is_mean from internal.market_days)

select
    ticker, calendar, first_date, last_date,
    true, is_mean or ticker in (from benchmark), is_mean, false, null
from internal.tickers, mean
where first_date is not null;

drop table internal.market_days;

-- The returns of the market's tickers on each calendar, summed in units of 1e-15.
create table internal.market_days as
select
    calendar,
    date,
    coalesce(sum(round(ret * 1e15)::bigint), 0)::bigint as total,
    count(ret)::integer as n,
    count(*)::integer as bars
from internal.daily
where ticker in (select ticker from internal.market_members where in_market)
group by all;
