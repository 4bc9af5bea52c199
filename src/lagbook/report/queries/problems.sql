select ticker, date, rule, action, detail
from problems
order by date desc, ticker
limit 2000
