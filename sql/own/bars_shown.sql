-- The keys of one calendar's bars, up to a day, for the tickers in `_shown`. Reads internal.daily.
select {keys}
from internal.daily
semi join _shown using (ticker)
where calendar = {calendar} and date <= {day}
