-- One row per bar that a feature file sees, with the columns of `features`. The temporary `_shown`
-- lists the tickers, and `_cut` the last day of each calendar that is cut short. The three
-- placeholders are the views of those names.
with daily as (
    from internal.daily bar
    semi join _shown using (ticker)
    anti join _cut on bar.calendar = _cut.calendar and bar.date > _cut.last_day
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
