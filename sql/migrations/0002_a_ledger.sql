-- Format 2: any quantity can be forecast, bands have rows of their own, and results follow inputs.

alter table internal.specs add column quantity varchar;   -- NULL if it forecasts nothing
alter table internal.specs add column identity varchar;   -- a hash of all that decides its forecasts
alter table internal.specs add column presentation varchar;  -- a hash of what decides its fits alone
alter table internal.specs add column variables varchar[];  -- NULL: not known, so perhaps any
alter table internal.specs add column peers varchar[];
alter table internal.specs add column pool varchar;       -- a hash of the tickers read together
update internal.specs set quantity = 'ret' where not explanatory;

alter table internal.fits add column code varchar;
update internal.fits set code = case
    when starts_with(reason, 'held') then 'held'
    when starts_with(reason, 'waiting') then 'waiting'
    when starts_with(reason, 'too few') then 'too_short'
    when starts_with(reason, 'no data') then 'no_data'
    when contains(reason, 'constant') then 'constant'
    when contains(reason, 'likelihood') then 'no_convergence'
    else 'no_forecast'
end
where status <> 'ok';

-- The return's bands, which all its models share, as distances from the forecast.
create table internal.bands (
    ticker varchar not null,
    origin date not null,
    horizon integer not null,
    live_run integer not null,  -- the run whose live forecasts it is kept for; 0 for backtests
    spec varchar not null,
    to_lo80 float, to_hi80 float, to_lo95 float, to_hi95 float,
    stress float,
    volatility float,
    spread_before float         -- the standard deviation that was expected of the origin's own return
);

insert into internal.bands by name
select
    ticker, origin, horizon,
    if(mode = 'live', run_id, 0) as live_run,
    'f16c0ad75bd9' as spec,
    to_lo80, to_hi80, to_lo95, to_hi95, stress
from internal.forecasts
qualify row_number() over (partition by ticker, origin, horizon, live_run order by run_id desc) = 1
order by origin, ticker, horizon;

create table internal.band_coefficients (
    spec varchar not null,
    kind integer not null,
    cutoff bigint not null,  -- seconds since 1970
    horizon integer not null,
    term varchar not null,
    estimate double not null
);

create temp table format_1_forecasts as from internal.forecasts;
drop table internal.forecasts;

create table internal.forecasts (
    ticker varchar not null,
    model varchar not null,
    spec varchar not null,
    quantity varchar not null,
    origin date not null,
    horizon integer not null,
    target date not null,
    mode varchar not null,
    run_id integer not null,
    origin_close double not null,
    value double not null,
    -- The bands of a quantity other than the return, as distances from `value`.
    to_lo80 float, to_hi80 float, to_lo95 float, to_hi95 float
);

insert into internal.forecasts by name
select
    ticker, model, spec, 'ret' as quantity, origin, horizon, target, mode, run_id, origin_close,
    ret as value
from format_1_forecasts;
drop table format_1_forecasts;

-- Live forecasts wait here, unaltered, for as long as their origin bar is wrong or gone.
create table internal.void_forecasts as select *, null::varchar as reason from internal.forecasts limit 0;

-- How far each model has got with each ticker, so that a night need not read the ledger's past.
create table internal.progress (
    model varchar not null,
    spec varchar not null,
    ticker varchar not null,
    newest_fit date,
    newest_forecast date,
    -- Every origin from done_from to done_to has been tried, at these horizons.
    done_from date, done_to date, horizons varchar,
    stale_from date  -- inputs have changed since its rows from this origin on were made
);

insert into internal.progress (model, spec, ticker, newest_fit, newest_forecast)
select model, spec, ticker, max(origin) filter (is_fit), max(origin) filter (not is_fit)
from (
    select model, spec, ticker, origin, true as is_fit from internal.fits
    union all
    select model, spec, ticker, origin, false from internal.forecasts
)
group by all;

-- A row says that scores may differ for targets from a day on. Scoring removes it.
create table internal.unscored (
    ticker varchar,  -- NULL: every ticker
    model varchar,   -- NULL: every model
    since date not null
);
insert into internal.unscored values (null, null, date '0001-01-01');

-- Format 1 left its results alone when a bar was corrected or came late. This catches them up.
insert into internal.changes
select 'bars', ticker, min(date)
from internal.bars
where exists (
    from internal.runs
    where command in ('run', 'backtest') and started_at < stored_at and as_of >= date
)
group by ticker;

insert into internal.changes
select 'market', null, min(since) from internal.changes having count(*) > 0;

-- The tables that this format rewrites leave their old blocks behind, so the next publish compacts.
update internal.meta set value = '0' where key = 'compact_size';
