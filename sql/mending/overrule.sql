-- Adds a ticker's days to internal.accepted, and has it checked again.
insert into internal.accepted (ticker, date, accepted_at) select $ticker, unnest($days), $now;

update internal.tickers set dirty_from = first_date where ticker = $ticker
