-- Marks each of internal.bars that `unmatched` holds too with the nightly file that now holds it.
update internal.bars set file = new.file
from unmatched new
where (new.ticker, new.date) = (bars.ticker, bars.date)
    and new.file is not null
    and bars.file is distinct from new.file
