-- Sets each ticker's state. A bar is due by the clock, or for files, by the newest bar in the data.
with moment as (
    select coalesce($now::double, max(closes_at)) as seconds
    from internal.tickers
    join internal.calendar_days using (calendar)
    where date = last_date
),

due as (
    select calendar, max(date) as due_date
    from internal.calendar_days, moment
    where is_open and closes_at <= seconds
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
            when needed is null then 'unused'
            when holds.detail is not null then 'held'
            when fetch_error is not null then 'not fetched'
            when last_date < due_date then 'stale'
            else 'fresh'
        end as new_state,
        case new_state
            when 'held' then holds.detail
            when 'not fetched' then fetch_error
            when 'stale' then format('the newest bar is of {}, and {} is due', last_date, due_date)
        end as new_reason
    from internal.tickers
    left join (select unnest($needed::varchar[]) as needed) on needed = ticker
    left join due using (calendar)
    left join holds using (ticker)
)

update internal.tickers set state = new_state, reason = new_reason
from judged
where tickers.ticker = judged.ticker
