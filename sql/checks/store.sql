-- Puts `new_findings` in the place of the stored ones: for the changed days in `scope`, or for the
-- whole history if that is what the rule reads.
delete from internal.findings old using scope
where old.ticker = scope.ticker and (old.date >= dirty_from or rule in ('tick_bounce', 'close_is_open'));

insert into internal.findings by name
select * exclude (leaves_out) replace (coalesce(doubts_move, false) as doubts_move)
from new_findings new
semi join scope on new.ticker = scope.ticker
    and (new.date >= scope.dirty_from or rule in ('tick_bounce', 'close_is_open'))
