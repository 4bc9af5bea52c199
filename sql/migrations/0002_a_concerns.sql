-- Format 2: what needs a person, and what has changed since the results were made.
create table internal.concerns (
    step varchar not null,  -- the step that raised it, and that withdraws it
    code varchar not null,
    severity varchar not null,
    ticker varchar,
    model varchar,
    detail varchar not null,
    remedy varchar not null
);

-- A row says that an input's values differ from a day on. It goes once the results that read the
-- input have been marked stale.
create table internal.changes (
    input varchar not null,  -- 'bars', or the name of a variable that does not follow from them alone
    ticker varchar,          -- NULL: for every ticker
    since date not null
);
