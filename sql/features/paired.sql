-- One row per `checked` bar, with the mean volume of the 20 bars before it.
select *, if(count(volume) over month = 20, sum(volume) over month / 20, null) as usual_volume
from checked
window month as (partition by ticker order by date rows between 20 preceding and 1 preceding)
