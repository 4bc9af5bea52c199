-- One row: the first day from `$since` on where `sums` differ from `market_days`. Days after the
-- last in `market_days` are new, and no difference.
select min(date)
from sums new
full join (from internal.market_days where date >= $since) old using (calendar, date)
where
    date <= (select max(date) from internal.market_days)
    and (new.bars is distinct from old.bars or new.n <> old.n
        or abs(new.total - old.total) > $noise * 1e15)
