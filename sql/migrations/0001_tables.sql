-- Format 1. Every table is in the schema `internal`; the public relations are views of them.
create schema internal;

create table internal.meta (key varchar not null, value varchar);

-- What the source gave

create table internal.tickers (
    ticker varchar not null,
    source_calendar varchar,  -- the source's word
    currency varchar,
    fetch_error varchar,      -- why the last attempt brought nothing
    fetched_from date,        -- the earliest day that the source has answered for
    dirty_from date,          -- bars from this day on have changed since they were checked
    calendar varchar,
    first_date date,
    last_date date,
    state varchar,
    reason varchar
);

create table internal.bars (
    ticker varchar not null,
    date date not null,
    open double, high double, low double, close double, adj_close double,
    volume double, dividend double, split double,
    -- Multipliers that bring a bar from an older download onto the newest bar's basis.
    price_link double not null,
    adj_link double not null,
    volume_link double not null,
    stored_at timestamptz not null
);

-- A bar as it stood until the source corrected it.
create table internal.superseded (
    ticker varchar not null,
    date date not null,
    open double, high double, low double, close double, adj_close double,
    volume double, dividend double, split double,
    stored_at timestamptz not null,
    replaced_at timestamptz not null
);

-- A rescale is one row for all the bars that it moved; its factors undo it.
create table internal.restatements (
    ticker varchar not null,
    first_date date not null,
    date date not null,
    kind varchar not null,
    field varchar not null,
    old_value double,
    new_value double,
    price_factor double, adj_factor double, volume_factor double,
    run_id integer not null,
    seen_at timestamptz not null
);

create table internal.loaded_files (path varchar not null, signature varchar not null);

create table internal.accepted (
    ticker varchar not null,
    date date not null,
    accepted_at timestamptz not null
);

-- Derived from it

-- Every day of each calendar in use, open or not.
create table internal.calendar_days (
    calendar varchar not null,
    date date not null,
    is_open boolean not null,
    day_number integer not null,  -- trading days up to and including this day
    previous_date date,           -- the trading day before
    closes_at bigint not null     -- seconds since 1970
);

create table internal.findings (
    ticker varchar not null,
    date date not null,
    last_date date not null,
    rule varchar not null,
    action varchar not null,
    detail varchar not null,
    -- Logs of the multipliers that a repair applies to all earlier bars.
    adj_shift double,
    price_shift double
);

create table internal.daily (
    ticker varchar not null,
    date date not null,
    calendar varchar not null,
    day_number integer not null,
    closes_at bigint not null,
    open double, high double, low double, close double, adj_close double,
    volume double, dividend double, split double,
    ret double, intraday double, hl_range double, rel_volume double
);

create table internal.market_days (
    calendar varchar not null,
    date date not null,
    leaves_own_out boolean not null,
    total double, n integer,
    known_total double, known_n integer,
    waiting boolean not null
);

-- The ledger

create table internal.runs (
    run_id integer not null,
    command varchar not null,
    started_at timestamptz not null,
    finished_at timestamptz,
    status varchar not null,
    message varchar,
    as_of date,
    version varchar not null,
    settings varchar not null,
    fetch_seconds double, check_seconds double, fit_seconds double,
    score_seconds double, publish_seconds double, report_seconds double
);

create table internal.specs (
    model varchar not null,
    spec varchar not null,
    kind varchar not null,
    settings varchar not null,
    explanatory boolean not null,
    is_current boolean not null
);

create table internal.fits (
    ticker varchar not null,
    model varchar not null,
    spec varchar not null,
    origin date not null,
    status varchar not null,
    reason varchar,
    note varchar,
    n integer,
    r2 double, adj_r2 double, rss double, rmse double, sigma double,
    loglik double, aic double, bic double, ljung_box_p double, penalty double,
    run_id integer not null
);

create table internal.coefficients (
    ticker varchar not null,
    model varchar not null,
    spec varchar not null,
    origin date not null,
    position integer not null,
    term varchar not null,
    estimate double, std_error double, t double, p double, ci_low double, ci_high double,
    identified boolean not null
);

create table internal.forecasts (
    ticker varchar not null,
    model varchar not null,
    spec varchar not null,
    origin date not null,
    horizon integer not null,
    target date not null,
    mode varchar not null,
    run_id integer not null,
    origin_close double not null,
    ret double not null,
    -- The bands, as distances from `ret`.
    to_lo80 float, to_hi80 float, to_lo95 float, to_hi95 float,
    stress float
);

create table internal.outcomes (
    ticker varchar not null,
    origin date not null,
    target date not null,
    actual double not null
);

create table internal.scoreboard (
    ticker varchar,
    model varchar not null,
    spec varchar not null,
    horizon integer not null,
    mode varchar not null,
    n bigint not null,
    days bigint not null,
    mse double, naive_mse double, mae double, hit_rate double,
    cover80 double, cover95 double, winkler80 double, winkler95 double,
    ratio_low double, ratio_high double, p double, q double,
    verdict varchar not null
);
