-- One row per ticker whose closes are their days' opening prices, as Yahoo's currencies' are.
-- One quarter of such bars is enough: they have no body, and the middle of their range foretells the
-- next close instead of lying behind their own. Reads `without_volume`, which holds bars.
with ranged as (
    select
        ticker,
        date,
        close,
        ln(high / low) as range,
        abs(ln(close / if(open > 0, open, null))) as body,
        ln((high + low) / 2 / close) as to_middle,
        ln(lead(close) over bars / close) as next_move,
        ln(lag(close) over bars / close) as move_back
    from without_volume
    where close > 0 and low > 0 and high > low
    window bars as (partition by ticker order by date)
)

select distinct ticker from ranged
group by ticker, year(date), quarter(date)
having count(distinct close) >= greatest(15, 0.8 * count(*))
    and coalesce(sum(body) < 0.15 * sum(range), count(*) >= 40)
    and corr(to_middle, next_move) between greatest(0.6, corr(to_middle, move_back) + 0.3) and 1.01
