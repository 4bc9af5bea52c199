-- One row per bar whose close is far outside its own range, when that range is the nearer of the two
-- to the last sound close. Reads `moves`.
with outside as (
    from moves
    where low > 0 and high >= low and greatest(low / close, close / high) between 1.03 and 20
),

last_sound as (
    select back.ticker, back.date, arg_max(close, position) as price
    from (select ticker, date, unnest(range(position - 10, position)) as position from outside) back
    join moves using (ticker, position)
    where greatest(low / close, close / high) < 1.03
    group by all
)

select
    ticker,
    date,
    date as last_date,
    if(is_last, 'held', 'excluded') as action,
    format(
        'the close is {:.0f}% {}; the bar is left out',
        100 * if(close < low, 1 - close / low, close / high - 1),
        if(close < low, 'under the day''s own low', 'over the day''s own high')
    ) as detail,
    'bar' as leaves_out
from outside
join last_sound using (ticker, date)
where abs(ln(close / price)) > ln(greatest(low / price, price / high, 1))
