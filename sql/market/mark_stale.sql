-- Notes in `market_members` from which day each ticker in `scope` has new features.
update internal.market_members
set stale_from = least(stale_from, scope.dirty_from)
from scope
where market_members.ticker = scope.ticker
