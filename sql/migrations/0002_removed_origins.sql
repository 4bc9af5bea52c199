-- Format 2: the origins that had backtest forecasts when their bars were removed. If the bars come
-- back, those forecasts are made again, however old they are.
create table internal.removed_origins (
    ticker varchar not null,
    model varchar not null,
    spec varchar not null,
    origin date not null
);
