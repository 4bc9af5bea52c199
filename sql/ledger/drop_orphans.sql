-- Deletes the rows of one ledger table whose origin bar is gone, among the bars in internal.changes.
-- The caller names the table and which of its rows may go.
delete from internal.{table} old
using (select ticker, min(since) as since from internal.changes where input = 'bars' group by ticker) changed
where old.ticker = changed.ticker and origin >= since and origin >= $since and {may_go}
    and not exists (
        from internal.daily
        where daily.ticker = old.ticker and date = origin and date >= $since and adj_close is not null
    )
