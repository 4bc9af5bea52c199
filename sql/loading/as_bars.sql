-- One row per bar of the relation that the caller names, with the columns of internal.bars.
select
    ticker, date, open, high, low, close, adj_close, volume, dividend, split,
    1::double as price_link, 1::double as adj_link, 1::double as volume_link,
    {now}::timestamptz as stored_at, {source} as source, {file}::varchar as file
from {bars}
