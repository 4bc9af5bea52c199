-- One row per ticker and kind of change to its stored bars since a run, corrections first, and with
-- the split or dividend that explains a rescale. Reads restatements, tickers and prices.
with changes as (
    select
        ticker, kind,
        count(*) as changes,
        min(first_date) as first_date,
        max(date) as last_date,
        -- The newest rescale, or the largest correction, of a price if there is one.
        arg_max(
            {'date': date, 'field': field, 'old_value': old_value, 'new_value': new_value},
            case
                when kind <> 'correction' then (0, epoch(date))
                else (
                    (field in ('close', 'adj_close'))::integer,
                    coalesce(abs(new_value / nullif(old_value, 0) - 1), 0)
                )
            end
        ) as chief
    from restatements
    anti join (from tickers where state = 'unused') using (ticker)
    where run_id >= $first_run
    group by ticker, kind
),

actions as (
    select ticker, product(split) as split, sum(dividend) as dividend
    from prices
    join (from changes where kind = 'rescale') using (ticker)
    where date between last_date + 1 and last_date + 45 and date > $day - 366
        and (split is not null or dividend is not null)
    group by ticker
)

select ticker, kind, changes, first_date, last_date, unnest(chief), split, dividend
from changes
left join actions using (ticker)
order by kind = 'rescale', split is null, ticker, kind
