-- Format 2: the user's series and feature files.
create table internal.series (
    series varchar not null,  -- its table in lagbook.toml
    name varchar not null,    -- the variable
    ticker varchar,
    date date not null,
    value double not null,
    known_at timestamptz      -- NULL: in advance
);

-- Each series and feature file, as it was last tried.
create table internal.definitions (
    kind varchar not null,  -- 'series' or 'feature'
    name varchar not null,
    made_from varchar,      -- a hash of the inputs of its stored rows; NULL: it has none
    checked_for varchar,    -- a hash of what the look-ahead check last saw
    fault varchar,          -- why the last try failed
    remedy varchar
);

alter table internal.variables add column fault varchar default '';
alter table internal.variables add column looks_ahead varchar default '';
alter table internal.variables add column reach integer default 0;
alter table internal.variables add column overdue_at double;
alter table internal.variables add column awaits varchar[];
