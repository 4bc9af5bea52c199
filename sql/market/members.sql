-- One row per ticker in `tickers` that has bars, with its part in `market` and `rank`.
-- A ticker that is no longer fetched, or is two weeks behind though it was asked for, has ended.
create temp table members as
with roles as (
    select
        *,
        coalesce(list_contains($modelled::varchar[], ticker), true) as modelled,
        coalesce(list_contains($benchmark::varchar[], ticker), modelled) as in_market
    from internal.tickers
    where last_date is not null
)

select
    ticker,
    calendar,
    first_date,
    last_date,
    modelled,
    in_market,
    in_market and $benchmark::varchar[] is null as left_out,
    coalesce(state <> 'retired' and (state <> 'unused' or source_calendar is null), false) and (
        last_date >= (select max(last_date) - 14 from roles where modelled or in_market)
        or coalesce(not list_contains($only::varchar[], ticker), false)
    ) as awaited,
    null::date as stale_from
from roles
