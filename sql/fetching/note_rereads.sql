-- Sets in `tickers` when some were last read whole, and how often that is still to be repeated.
update internal.tickers set
    read_whole_on = new.read_whole_on, rereads = new.rereads, withheld = new.withheld
from (
    select
        unnest($ticker::varchar[]) as ticker,
        unnest($read_whole_on::date[]) as read_whole_on,
        unnest($rereads::integer[]) as rereads,
        unnest($withheld::boolean[]) as withheld
) new
where tickers.ticker = new.ticker
