-- One row per leap, untraded, that the next bar undoes, or that is undone as quietly within five bars.
-- Reads `unexplained` and `moves`.
with ways_back as (
    select
        leap.*,
        back.date as back_date,
        back.date_before as last_away,
        back.position - leap.position as bars,
        (back.ticker, back.date) in (select ticker, date from unexplained) as is_suspect,
        -- The way back is measured against what was usual before the leap.
        leap.without_news and back.volume < 2 * leap.usual_volume
            and back.high < back.low * exp(abs(leap.jump) / 2) as both_without_news
    from (select *, position + unnest(range(1, 6)) as later from unexplained) leap
    join moves back on back.ticker = leap.ticker and back.position = leap.later
    where abs(leap.jump + back.jump) < least(
            abs(leap.jump) / 3, if(abs(leap.jump) > 1, 0.2, 0.1) * abs(leap.jump) + 2 * leap.usual_move
        )
        and (leap.traded is not true or abs(leap.jump) > 1)
)

select
    ticker,
    date,
    -- A close that was taken from the next bar's open spoils that bar too.
    if(close_is_open, back_date, last_away) as last_date,
    'excluded' as action,
    format('the price moves {:+.0f}% and is back ', 100 * (exp(jump) - 1))
        || if(bars = 1, 'the next day; the bar is', format('after {} bars; they are', bars))
        || ' left out' as detail,
    'bar' as leaves_out
from ways_back
-- Where there is no volume, as in a currency or a fund, a smaller leap counts if it is far out of line.
-- So it does on a day when the market was shut.
where case
    when bars > 1 then both_without_news and abs(jump) between 0.15 and 0.35
    when not is_open then abs(jump) > greatest(0.03, least(0.22, 5 * usual_move))
    when both_without_news then abs(jump) > 0.06
    else surprising and is_suspect and abs(jump) > case
        when close_is_open then 0.06
        when volume > 0 then 0.22
        else least(0.22, greatest(0.06, 15 * usual_move))
    end
end
qualify row_number() over (partition by ticker, date order by bars) = 1
