-- One row per exchange in use whose holidays are not listed for the year that its newest forecasts
-- reach: it has none then, or far fewer than usual. Reads internal.tickers and calendar_days.
with reached as (
    select calendar, year(max(last_date) + 14) as year
    from internal.tickers
    where not retired and split_part(calendar, ' ', 1) not in ('weekdays', 'sun-thu', 'daily')
    group by all
),

holidays as (
    select calendar, year(date) as year, count(*) filter (not is_open and isodow(date) <= 4) as days
    from internal.calendar_days
    group by all
)

select calendar, reached.year
from reached
join holidays using (calendar, year)
left join (select calendar, median(days) as usual from holidays where days > 0 group by all) using (calendar)
where days = 0 or (days < 0.45 * usual and days <= usual - 5)
order by calendar
