-- The keys of one calendar's bars, up to a day, for the tickers in `_shown`. Reads internal.daily.
-- Bars without a return are left out: they all tie, so their order in a rank is arbitrary.
select {keys}
from internal.daily
semi join _shown using (ticker)
where calendar = {calendar} and date <= {day} and ret is not null
