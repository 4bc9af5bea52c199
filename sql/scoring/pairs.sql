-- One row per score of some numbered specs and tickers, beside its yardstick's forecast. It is the
-- view `scores` for the targets from $first to $last and the spans that overlap them, written so that
-- no table is read before $floor. Reads internal.forecasts, outcomes, rebased_outcomes, bands and
-- scored_findings.
with wanted as (from numbered_tickers where series in (select unnest($wanted::integer[]))),

asked as (from numbered_specs where list_contains($models::smallint[], number)),

read as (
    from numbered_specs
    where number in (select number from asked)
        or (model = 'naive' and quantity <> 'ret' and spec in (select yardstick from asked))
),

happened as (
    select
        ticker, series, quantity, origin, target, actual,
        exists (
            from internal.scored_findings bounce
            where bounces and bounce.ticker = outcomes.ticker and date <= target and last_date >= origin
        ) as bounces
    from internal.outcomes
    join wanted using (ticker)
    where target between $floor and $last
),

due as materialized (
    select
        number, series, horizon, origin, target, value, to_lo80, to_hi80, to_lo95, to_hi95, bounces,
        mode = 'live' as is_live,
        if(is_live, run_id, 0) as live_run,
        coalesce(rebased.actual, happened.actual) as actual
    from internal.forecasts
    join (select number, model, spec from read) using (model, spec)
    join happened using (ticker, quantity, origin, target)
    left join (from internal.rebased_outcomes where target between $floor and $last) rebased
        using (ticker, quantity, origin, target, run_id)
    where target between $floor and $last and (horizon > 1 or target >= $first)
),

bands as (
    select *, list_position($versions::varchar[], spec) as version
    from internal.bands
    join wanted using (ticker)
    where origin between $first_origin and $last
),

-- The return's yardstick is zero, and its bands are every model's.
returns as (
    select
        number, series, horizon, origin, target, is_live, bounces, value, actual,
        0::double as naive,
        bands.to_hi95 - bands.to_lo95 as spread,
        bands.to_lo80, bands.to_hi80, bands.to_lo95, bands.to_hi95, stress, version
    from due
    left join bands using (series, origin, horizon, live_run)
    where number in (select number from asked where quantity = 'ret')
),

-- Forecasts made before and after a split have different actuals, and cannot be compared.
others as (
    select
        own.number, series, horizon, origin, target, own.is_live, own.bounces, own.value, actual,
        naive.value as naive,
        naive.to_hi95 - naive.to_lo95 as spread,
        own.to_lo80, own.to_hi80, own.to_lo95, own.to_hi95, null, null
    from (
        select due.*, read.number as yardstick_number
        from due
        join asked using (number)
        join read on read.model = 'naive' and read.spec = asked.yardstick and read.quantity <> 'ret'
    ) own
    join (select *, number as yardstick_number from due where number in (select number from read where model = 'naive' and quantity <> 'ret')) naive
        using (yardstick_number, series, horizon, origin, target, actual)
)

select
    number as model, series, horizon, is_live, bounces, value, actual, naive,
    (origin - date '1970-01-01')::integer as origin,
    (target - date '1970-01-01')::integer as target,
    coalesce(spread, 'nan') as spread,
    coalesce(value + to_lo80, 'nan') as lo80,
    coalesce(value + to_hi80, 'nan') as hi80,
    coalesce(value + to_lo95, 'nan') as lo95,
    coalesce(value + to_hi95, 'nan') as hi95,
    coalesce(stress::double, 'nan') as stress,
    coalesce(version, 0)::smallint as version
from (from returns union all from others)
