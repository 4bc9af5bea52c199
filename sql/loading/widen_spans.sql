-- Brings internal.tickers up to date with the `missing` bars, which are about to be stored.
merge into internal.tickers
using (select ticker, min(date) as first, max(date) as last from missing group by all) new
    using (ticker)
when matched then update set
    dirty_from = least(dirty_from, first),
    first_date = least(first_date, first),
    last_date = greatest(last_date, last),
    fetch_error = null
when not matched then
    insert (ticker, dirty_from, first_date, last_date) values (new.ticker, first, first, last)
