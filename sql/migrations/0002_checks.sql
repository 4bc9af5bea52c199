-- Format 2: closing times that are not known exactly, and what the checks need beside the bars.

-- A day closed somewhere from `earliest_close` to `closes_at`. They differ only if the time is unknown.
alter table internal.calendar_days add column earliest_close bigint;
update internal.calendar_days set earliest_close = closes_at;

-- The move into the bar is not believed, so nothing that spans it is scored.
alter table internal.findings add column doubts_move boolean default false;
update internal.findings set doubts_move = rule = 'large_move' and action <> 'noted';

-- The bars give the day's opening price as their close.
alter table internal.tickers add column close_is_open boolean default false;
-- The opening price of the unfinished day after the newest bar, if the source gave it.
alter table internal.tickers add column next_open double;
alter table internal.tickers add column next_open_date date;
-- The source's word as it stood when the calendar was last chosen.
alter table internal.tickers add column dated_by_source varchar;

-- Where two adjusted downloads meet without sharing a day.
create table internal.seams (
    ticker varchar not null,
    date date not null,             -- the first bar of the later one
    has_both_closes boolean not null  -- the new file gave a close and an adjusted close
);

-- The user accepted a change of unit that held the ticker. NULL until the checks have seen the row.
alter table internal.accepted add column confirms_unit boolean;
