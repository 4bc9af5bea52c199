-- One row per `checked` bar, with the adjusted close of the bar before.
select *, lag(adj_close) over (partition by ticker order by date) as previous_adj_close
from checked
