-- Deletes a spec's stale rows from one ledger table, for the tickers in `redone`. Reads internal.progress.
-- The caller names the table and which of its rows may go.
delete from internal.{table} old
using (from internal.progress semi join redone using (ticker)) stale
where old.model = $model and old.spec = $spec and origin >= $since and {may_go}
    and (stale.model, stale.spec, stale.ticker) = (old.model, old.spec, old.ticker)
    and origin >= stale_from
