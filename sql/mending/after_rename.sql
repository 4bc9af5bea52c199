-- Has both names in internal.tickers checked and fetched afresh. Gives each one's first day.
update internal.tickers set
    first_date = first, last_date = last, dirty_from = first,
    retired = false, fetch_error = null, fetched_from = null, calendar = null
from (
    select ticker, min(date) as first, max(date) as last
    from internal.bars where ticker in ($old, $new) group by all
) span
where tickers.ticker = span.ticker;

-- After an undo, each file's bars must go under their own name again.
update internal.loaded_files set signature = ''
where $undoes and path in (select file from internal.file_spans where ticker in ($old, $new));

-- Running sums of scores cannot be joined or parted, so they are all made again.
insert into internal.unscored values (null, null, date '0001-01-01');

select ticker, first_date from internal.tickers where ticker in ($old, $new) and first_date is not null
