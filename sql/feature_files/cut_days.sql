-- One row per day on which a calendar has a bar of a ticker in `_shown`, oldest first, with the
-- number of calendars that have one. Reads internal.daily.
select calendar, date, count(*) over (partition by date) as calendars
from (select distinct calendar, date from internal.daily semi join _shown using (ticker))
order by date, calendar
