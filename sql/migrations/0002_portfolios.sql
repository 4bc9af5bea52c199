-- Format 2: portfolios and their risk.

-- When each count of shares was first seen, so that a later split can be told from an earlier one.
create table internal.share_counts (
    portfolio varchar not null,
    ticker varchar not null,
    shares double not null,  -- as the user gave them
    counted_on date not null,
    closes_then struct(date date, close double)[] not null  -- of that day and the few before
);

-- Live rows are only ever added. The others are made again by every run.
create table internal.risk (
    portfolio varchar not null,
    origin date not null,
    horizon integer not null,
    target date not null,
    mode varchar not null,  -- live, backtest, or current: today's holdings at the newest close
    run_id integer not null,
    origin_closes_at bigint not null,
    target_closes_at bigint not null,
    currency varchar not null,
    value double not null,
    gross double not null,
    beta double,
    var95 double not null, var99 double not null, es975 double not null,
    lo80 double not null, hi80 double not null, lo95 double not null, hi95 double not null
);

-- What those rows were made from. A holding has a row for its price, and one for any exchange rate.
create table internal.risk_holdings (
    portfolio varchar not null,
    origin date not null,
    mode varchar not null,
    run_id integer not null,
    place integer not null,  -- numbers the holdings
    ticker varchar not null,
    power integer not null,  -- −1 for a rate that the price is divided by, else 1
    shares double,           -- NULL for a rate
    worth double not null,   -- the holding's, in the portfolio's currency
    price_date date not null,
    price double not null
);

create table internal.void_risk (
    portfolio varchar not null,
    origin date not null,
    run_id integer not null,
    reason varchar not null
);

create table internal.risk_outcomes (
    portfolio varchar not null,
    origin date not null,
    horizon integer not null,
    mode varchar not null,
    run_id integer not null,
    pnl double not null
);

create table internal.risk_scoreboard (
    portfolio varchar not null,
    horizon integer not null,
    mode varchar not null,
    n bigint not null,
    breaches95 bigint not null,
    breaches99 bigint not null,
    p double not null,
    p95 double not null,
    zone varchar not null
);

create table internal.contributions (
    portfolio varchar not null,
    ticker varchar not null,
    shares double not null,
    price double, price_date date, quoted_in varchar,
    value double, weight double, risk_share double, pnl double
);
