-- Sets each ticker's state, from `tickers`, `bars`, `calendar_days` and `findings`.
-- A bar is late by the clock, `$now`, or for files, by the newest bar in the data.
with needed as (
    from internal.tickers
    semi join (select unnest($needed::varchar[]) as ticker) using (ticker)
    where not retired
),

second_newest as (
    select ticker, max(date) as date
    from internal.bars
    join needed using (ticker)
    where $now::double is null and date < last_date
    group by all
),

-- A newest bar that stands apart from the rest may have a mistyped date, and makes nothing due.
newest_close as (
    select
        max(if(newest.day_number - second.day_number <= 2, newest.closes_at, second.closes_at))
            as seconds
    from needed
    join second_newest using (ticker)
    join internal.calendar_days newest
        on newest.calendar = needed.calendar and newest.date = last_date
    join internal.calendar_days second
        on second.calendar = needed.calendar and second.date = second_newest.date
),

due as (
    select calendar, late_after, max(date) as due_date
    from (select distinct calendar, late_after from needed)
    join internal.calendar_days using (calendar), newest_close
    where is_open and closes_at <= coalesce($now::double - late_after, seconds)
    group by all
),

holds as (
    select ticker, arg_max(detail, date) as detail
    from internal.findings
    where action = 'held'
    group by all
),

judged as (
    select
        ticker,
        case
            when retired then 'retired'
            when is_needed is null then 'unused'
            when holds.detail is not null then 'held'
            when fetch_error is not null then 'not fetched'
            when last_date < due_date then 'stale'
            else 'fresh'
        end as new_state,
        case new_state
            when 'held' then holds.detail
            when 'not fetched' then fetch_error
            when 'stale' then format('the newest bar is of {}, and {} is due', last_date, due_date)
        end as new_reason,
        case new_state
            when 'not fetched' then fetch_remedy
            when 'stale' then 'When the source has the prices, run `lagbook run`. '
                || 'If it no longer trades, run `lagbook retire TICKER`.'
        end as new_remedy
    from internal.tickers
    left join due using (calendar, late_after)
    left join (select ticker, true as is_needed from needed) using (ticker)
    left join holds using (ticker)
)

-- A remedy's command names its ticker, in quotes where a shell needs them.
update internal.tickers set
    state = new_state,
    reason = new_reason,
    remedy = replace(new_remedy, 'TICKER', if(
        regexp_full_match(judged.ticker, '[\w@%+=:,./-]+'),
        judged.ticker,
        format('''{}''', replace(judged.ticker, '''', '''"''"'''))
    ))
from judged
where tickers.ticker = judged.ticker
