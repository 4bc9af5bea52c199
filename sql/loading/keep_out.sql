-- Deletes from `incoming` the days in internal.removed_bars and internal.removed_history.
delete from incoming using internal.removed_bars removed
where (removed.ticker, removed.date) = (incoming.ticker, incoming.date) and not is_neighbour;

delete from incoming using internal.removed_history removed
where removed.ticker = incoming.ticker and date <= until
