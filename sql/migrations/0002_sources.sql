-- Format 2: when each ticker's bar is due, and what to ask its source for next.

-- The cause of a failure and its remedy, apart. Format 1 kept them as two sentences.
alter table internal.tickers add column fetch_remedy varchar;
alter table internal.tickers add column remedy varchar;
update internal.tickers
set fetch_error = split_part(fetch_error, '. ', 1),
    fetch_remedy = nullif(regexp_extract(fetch_error, '\. (.*)', 1), '') || '.';
update internal.tickers set reason = fetch_error, remedy = fetch_remedy where state = 'not fetched';

-- Seconds from a close until the source usually has the bar, and until the bar is late.
alter table internal.tickers add column due_after integer default 900;
alter table internal.tickers add column late_after integer default 900;

alter table internal.tickers add column tried_at timestamptz;     -- the last run that wanted it
alter table internal.tickers add column answered_run integer;     -- the last that had an answer
alter table internal.tickers add column read_whole_on date;       -- when all its history last came
alter table internal.tickers add column rereads integer default 0;  -- nights left to confirm that
alter table internal.tickers add column withheld boolean default false;  -- and it is not stored yet
