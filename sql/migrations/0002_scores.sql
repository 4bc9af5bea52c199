-- Format 2: scores for any quantity, kept as sums so that a night need not read the ledger's past.

alter table internal.outcomes add column quantity varchar default 'ret';

-- What happened, on the basis of an earlier run's forecasts, where the bars have been rescaled since.
create table internal.rebased_outcomes (
    ticker varchar not null,
    quantity varchar not null,
    origin date not null,
    target date not null,
    run_id integer not null,
    actual double not null
);

-- A stretch of checked bars that a run multiplied by one factor, as after a split.
create table internal.rescales (
    ticker varchar not null,
    basis varchar not null,  -- 'price', 'adj_close' or 'volume'
    first_date date not null,
    last_date date not null,
    factor double not null,
    run_id integer not null
);

-- The specs that have sums, and the findings that the scores took into account.
create table internal.scored_specs (
    model varchar not null,
    spec varchar not null,
    yardstick varchar not null,
    horizons integer[] not null,
    settled date not null  -- the last target that internal.ticker_sums holds
);
create table internal.scored_findings (
    ticker varchar not null,
    date date not null,
    last_date date not null,
    bounces boolean not null  -- else the move into `date` is doubted
);

-- models/scoring.py says what these sums are. Days are counted from 1970.
create table internal.ticker_sums (
    ticker varchar not null,
    model varchar not null,
    spec varchar not null,
    horizon integer not null,
    is_live boolean not null,
    bounces boolean not null,
    bands_spec varchar,
    last_target integer,
    n integer, squared double, naive_squared double, absolute double, hits integer, calls integer,
    loss double, loss_squared double, overlaps_n bigint, overlaps_sum double, overlaps_product double,
    winkler80 double, winkler95 double,
    calm_n integer, calm_in80 integer, calm_in95 integer,
    normal_n integer, normal_in80 integer, normal_in95 integer,
    stormy_n integer, stormy_in80 integer, stormy_in95 integer
);
create table internal.day_sums (
    model varchar not null,
    spec varchar not null,
    horizon integer not null,
    is_live boolean not null,
    target integer not null,
    weight double, squared double, naive_squared double, absolute double, loss double,
    plain_loss double
);

alter table internal.scoreboard add column quantity varchar default 'ret';
alter table internal.scoreboard add column tickers integer default 1;
alter table internal.scoreboard add column median_ratio double;
alter table internal.scoreboard add column bouncing integer default 0;
alter table internal.scoreboard add column bands_spec varchar;
alter table internal.scoreboard add column remark varchar;

create temp table format_1_pools as
select
    model, horizon, mode,
    count(*) as tickers,
    median(sqrt(mse / nullif(naive_mse, 0))) as median_ratio
from internal.scoreboard
where ticker is not null
group by all;
update internal.scoreboard board set tickers = pools.tickers, median_ratio = pools.median_ratio
from format_1_pools pools
where ticker is null
    and (board.model, board.horizon, board.mode) = (pools.model, pools.horizon, pools.mode);
drop table format_1_pools;

-- Format 1 worked out the next two at each reading.
create temp view format_1_scores as
select
    ticker, model, horizon, mode, target, stress::double as stress,
    actual between value + bands.to_lo80 and value + bands.to_hi80 as in80,
    actual > value + bands.to_hi95 as is_above,
    actual < value + bands.to_lo95 as is_below
from internal.forecasts
semi join (from internal.specs where is_current) using (model, spec)
join internal.outcomes using (ticker, origin, target)
join internal.bands using (ticker, origin, horizon)
where live_run = if(mode = 'live', run_id, 0) and bands.to_lo95 is not null;

create table internal.breaches as
select ticker, target, model, horizon, mode, is_above, is_below
from format_1_scores
where target = (
    select max(target) from internal.outcomes where target <= (select max(origin) from internal.fits)
);

create table internal.calibration as
select
    model, horizon, mode,
    case when stress < 0.85 then 'calm' when stress > 1.25 then 'stormy' else 'normal' end as regime,
    count(*) as n,
    count(*) filter (in80) as in80,
    count(*) filter (not is_above and not is_below) as in95
from format_1_scores
group by model, horizon, mode, regime;

drop view format_1_scores;
