-- Adds to internal.outcomes the log return over each of the return's spans in the temporary `due`.
-- Reads internal.daily. Gives the other quantities in `due`.
insert into internal.outcomes by name
with closes as materialized (
    select ticker, date, adj_close from internal.daily where date >= $earliest
),

-- With inner joins the planner may pair each ticker's closes with one another first.
moves as materialized (
    select due.ticker, quantity, origin, target, ln(at_target.adj_close / at_origin.adj_close) as actual
    from due
    left join closes at_origin on at_origin.ticker = due.ticker and at_origin.date = origin
    left join closes at_target on at_target.ticker = due.ticker and at_target.date = target
    where quantity = 'ret'
)

from moves where actual is not null order by target, origin, ticker;

select distinct quantity from due where quantity <> 'ret' order by quantity
