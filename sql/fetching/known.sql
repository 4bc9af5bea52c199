-- One row per ticker: what decides the next request for it. Reads `tickers`, `findings` and `bars`.
with doubts as (
    select ticker, date, findings.last_date as until from internal.findings
    -- Asking again cannot mend a real move, or a habit of the whole history.
    where rule not in ('large_move', 'close_is_open', 'tick_bounce')
    union all
    select ticker, date, date from internal.bars where list_contains($stand_ins::varchar[], source)
),

doubted as (
    select ticker, min(date) as since
    from doubts
    join internal.tickers using (ticker)
    where until >= last_date - $days::integer
    group by all
),

before_doubt as (
    select ticker, max(date) as sound_until
    from internal.bars
    join doubted using (ticker)
    where date < since
    group by all
)

select
    ticker,
    first_date,
    last_date,
    fetched_from,
    if(since is null, last_date, coalesce(sound_until, first_date)) as sound_until,
    coalesce(source_calendar, calendar) as calendar,
    late_after,
    answered_run,
    fetch_error is not null as failed,
    read_whole_on,
    rereads,
    withheld
from internal.tickers
left join doubted using (ticker)
left join before_doubt using (ticker)
