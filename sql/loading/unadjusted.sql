-- One row per `incoming` bar from a file with no adjusted close. If most of a ticker's closes are
-- the stored ones, the file is as traded, and the stored adjustment of the nearest day still holds.
with same as (
    select
        ticker,
        date,
        old.adj_close / old.close as factor,
        abs(new.close / old.close - 1) < 1e-5 or new.close = round(old.close, 2) as agrees
    from incoming new
    join internal.bars old using (ticker, date)
    where old.close > 0 and old.adj_close > 0 and not $alone
    qualify agrees and avg(agrees::integer) over (partition by ticker) > 0.5
)

select incoming.* replace (close * coalesce(same.factor, earliest.factor, 1) as adj_close)
from incoming
asof left join same using (ticker, date)
left join (select ticker, arg_min(factor, date) as factor from same group by all) earliest
    on earliest.ticker = incoming.ticker
