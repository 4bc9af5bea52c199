-- Sets in `tickers` what a source has said of some. A fallback only fills in what is not known.
update internal.tickers set
    source_calendar = if($fallback, coalesce(source_calendar, new.calendar), new.calendar),
    currency = if($fallback, coalesce(tickers.currency, new.currency), new.currency),
    fetched_from = if($fallback, fetched_from, least(fetched_from, new.asked_from)),
    due_after = new.due_after,
    late_after = new.late_after,
    next_open = new.next_open,
    next_open_date = new.next_open_date,
    dirty_from = if(
        close_is_open and tickers.next_open is distinct from new.next_open,
        least(dirty_from, last_date),
        dirty_from
    )
from (
    select
        unnest($ticker::varchar[]) as ticker,
        unnest($calendar::varchar[]) as calendar,
        unnest($currency::varchar[]) as currency,
        unnest($asked_from::date[]) as asked_from,
        unnest($due_after::integer[]) as due_after,
        unnest($late_after::integer[]) as late_after,
        unnest($next_open_date::date[]) as next_open_date,
        unnest($next_open::double[]) as next_open
) new
where tickers.ticker = new.ticker
