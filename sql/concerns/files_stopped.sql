-- One row, with the newest bar's day, if prices that once kept up with the clock all lack more than
-- $bars bars at $now. Reads internal.tickers, calendar_days and runs.
with missed as (
    select ticker, last_date, count(*) filter (is_open and date > last_date and closes_at <= $now) as bars
    from internal.tickers
    join internal.calendar_days using (calendar)
    where state not in ('unused', 'retired')
    group by all
)

select max(last_date) from missed
where exists (from internal.runs where timezone('UTC', started_at)::date - as_of <= 7)
having min(bars) > $bars
