-- Format 2: the user's variables, the tickers that make up the market, and `volatility`.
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
    is_benchmark boolean not null,
    awaited boolean not null  -- its next bars are still to come
);

insert into internal.market_members
select ticker, null, first_date, last_date, true, true, false, false
from internal.tickers
where first_date is not null;

alter table internal.daily add column volatility double;

update internal.daily
set volatility = greatest(1e-4, coalesce(
    sqrt(pow(ret - intraday, 2) + case when hl_range is not null then
        greatest(0, pow(hl_range, 2) / 2 - (2 * ln(2) - 1) * pow(intraday, 2))
    end),
    abs(ret)
))
where ret is not null;
