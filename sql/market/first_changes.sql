-- One row: from which day the market's sums may differ, and from which day other tickers are
-- ranked. It compares `members` with `market_members`.
with compared as (
    select
        least(old.first_date, new.first_date) as first_date,
        coalesce(old.in_market, false) as was_in,
        coalesce(new.in_market, false) as is_in,
        coalesce(old.modelled, false) <> coalesce(new.modelled, false) as joined_or_left,
        (old.calendar, old.first_date) is distinct from (new.calendar, new.first_date) as moved,
        least(old.stale_from, if(new.last_date < old.last_date, new.last_date, null)) as stale_from
    from internal.market_members old
    full join members new using (ticker)
)

select
    min(if(was_in <> is_in or moved, first_date, greatest(stale_from, first_date)))
        filter ((was_in or is_in) and (was_in <> is_in or moved or stale_from is not null)),
    min(first_date) filter (joined_or_left)
from compared
