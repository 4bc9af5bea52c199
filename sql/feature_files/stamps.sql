-- One row: sums that change whenever `features` or `series` does. Reads the tables behind them.
select
    (select sum(hash(checked_bars)) from internal.checked_bars)::varchar
        || coalesce((select sum(hash(market_days)) from internal.market_days)::varchar, '')
        || (select sum(hash(ticker, left_out)) from internal.market_members)::varchar,
    (select sum(hash(name, ticker, date, value, known_at)) from internal.series)::varchar
