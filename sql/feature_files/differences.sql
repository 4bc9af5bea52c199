-- One row per ticker, or one in all, with the first day on which each of some tests finds two
-- relations to differ.
select {ticker}, {first_days}
from (select *, true as _present from {old}) old
full join (select *, true as _present from {new}) new using ({keys})
where {among}
group by all
