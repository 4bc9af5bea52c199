-- One row per bar that a feature file sees, with the columns of `features`. The temporary `_shown`
-- lists the tickers, and `_cut` the last day of each calendar that is cut short. The last three
-- placeholders are the views of those names.
with bars as (
    select *, case when {without_ties} then hash(ticker, date) % 1000003 / 1e13 else 0 end as nudge
    from internal.daily bar
    semi join _shown using (ticker)
    anti join _cut on bar.calendar = _cut.calendar and bar.date > _cut.last_day
),

daily as (
    select * exclude (nudge) replace (
        ret + nudge as ret,
        intraday + nudge / 3 as intraday,
        hl_range + nudge as hl_range,
        volatility + nudge as volatility,
        open * (1 + nudge) as open,
        high * (1 + nudge) as high,
        low * (1 + nudge) as low,
        close * (1 + nudge) as close,
        adj_close * (1 + nudge) as adj_close
    )
    from bars
),

market_days as (
    from internal.market_days sums
    anti join _cut on sums.calendar = _cut.calendar and sums.date > _cut.last_day
    where {with_market}
),

market_members as (from internal.market_members),
summed as ({summed}),
aligned as ({aligned})

from ({features})
