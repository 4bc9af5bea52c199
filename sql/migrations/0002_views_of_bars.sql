-- Format 2: `daily` becomes a view, which works out the features from these columns.
create table internal.checked_bars (
    ticker varchar not null,
    date date not null,
    calendar varchar not null,
    close_time integer not null,  -- seconds from the date's start in UTC, which compress well
    open double, high double, low double, close double, adj_close double,
    volume double, dividend double, split double,
    previous_adj_close double,
    follows_on boolean not null,  -- the move from the bar before counts as a return
    usual_volume double           -- the mean of the 20 bars before
);

insert into internal.checked_bars by name
select
    * exclude (day_number, closes_at, ret, intraday, hl_range, rel_volume),
    closes_at - epoch(date) as close_time,
    adj_close / exp(ret) as previous_adj_close,
    ret is not null as follows_on,
    volume / exp(rel_volume) as usual_volume
from internal.daily;

drop table internal.daily;
