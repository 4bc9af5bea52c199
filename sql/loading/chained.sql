-- One row per `offered` bar whose day is not in internal.bars, linked to the stored bars' basis.
-- The factors are the typical ones of the nearest days that both hold, earlier ones first.
with shared as (
    select
        ticker,
        date,
        median(old.close * old.price_link / (new.close * new.price_link)) over near as price,
        median(old.adj_close * old.adj_link / (new.adj_close * new.adj_link)) over near as adj
    from offered new
    join internal.bars old using (ticker, date)
    where least(old.close, old.adj_close, new.close, new.adj_close) > 0
    window near as (partition by ticker order by date rows between 2 preceding and 2 following)
),

earliest as (
    select ticker, arg_min(price, date) as price, arg_min(adj, date) as adj from shared group by all
),

factors as (
    select
        new.*,
        coalesce(shared.price, earliest.price, 1) as price,
        coalesce(shared.adj, earliest.adj, 1) as adj
    from (from offered anti join internal.bars using (ticker, date)) new
    asof left join shared on shared.ticker = new.ticker and shared.date <= new.date
    left join earliest on earliest.ticker = new.ticker
)

select * exclude (price, adj) replace (
    price_link * if(abs(price - 1) > 5e-6, price, 1) as price_link,
    adj_link * if(abs(adj - 1) > 5e-6, adj, 1) as adj_link,
    volume_link / if(abs(price - 1) > 0.04, price, 1) as volume_link  -- only a split moves volume
)
from factors
