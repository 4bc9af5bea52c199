-- One row per bar, with the repairs made and the exclusions left out, beside the adjusted close of the
-- bar before. Reads `moves` and `new_findings`.
with by_day as (
    select
        ticker,
        date,
        bool_or(leaves_out = 'bar') as no_price,
        bool_or(leaves_out = 'range') as no_range,
        bool_or(leaves_out = 'return') as no_return
    from (
        select ticker, leaves_out, unnest(generate_series(date, last_date, interval 1 day))::date as date
        from new_findings
        where leaves_out is not null
    )
    group by all
),

-- A repair rescales every earlier bar, so the newest prices stay as the source gave them.
shifts as (
    select
        ticker,
        lag(date, 1, '-infinity') over (partition by ticker order by date) as first_date,
        date as end_date,
        exp(sum(adj_shift) over later) as adj_factor,
        exp(coalesce(sum(price_shift) over later, 0)) as price_factor,
        exp(-coalesce(sum(price_shift) filter (rule = 'unapplied_split') over later, 0)) as shares
    from new_findings
    where adj_shift is not null
    window later as (partition by ticker order by date desc)
),

scaled as (
    select
        moves.*,
        no_return,
        if(no_price, null, coalesce(adj_factor, 1)) as adj_scale,
        if(no_price_before, null, coalesce(adj_factor, 1) * exp(coalesce(shift_today, 0))) as adj_scale_before,
        if(no_price, null, coalesce(price_factor, 1)) as price_scale,
        if(no_range or close is null, null, price_scale) as range_scale,
        coalesce(shares, 1) as volume_scale
    from moves
    left join by_day using (ticker, date)
    left join (select ticker, date as date_before, no_price as no_price_before from by_day) using (ticker, date_before)
    left join (select ticker, date, sum(adj_shift) as shift_today from new_findings group by all) using (ticker, date)
    left join shifts
        on shifts.ticker = moves.ticker and moves.date >= first_date and moves.date < end_date
)

select
    ticker, date, calendar,
    (closes_at - epoch(date))::integer as close_time,
    open * range_scale as open,
    high * range_scale as high,
    low * range_scale as low,
    close * price_scale as close,
    adj_close * adj_scale as adj_close,
    adj_close_before * adj_scale_before as previous_adj_close,
    volume * volume_scale as volume,
    dividend,
    split,
    no_return is not true as follows_on
from scaled
