-- One row, with the newest bar's day, if prices that once kept up with the clock all lack more than
-- $bars bars at $now. Reads internal.tickers, calendar_days and runs.
with missed as (
    select count(*) filter (is_open and date > last_date and closes_at <= $now) as bars, last_date
    from (
        select distinct calendar, last_date from internal.tickers where state not in ('unused', 'retired')
    )
    join internal.calendar_days using (calendar)
    group by calendar, last_date
)

select max(last_date) from missed
where exists (from internal.runs where timezone('UTC', started_at)::date - as_of <= 7)
having min(bars) > $bars
