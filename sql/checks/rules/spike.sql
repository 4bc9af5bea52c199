-- One row per bar that leaps, untraded, and is undone by the next. Reads `unexplained` and `moves`.
select
    leap.ticker,
    leap.date,
    -- A close that was taken from the next bar's open spoils that bar too.
    if(leap.close_is_open, back.date, leap.date) as last_date,
    'excluded' as action,
    format(
        'the price moves {:+.0f}% and is back the next day; the bar is left out',
        100 * (exp(leap.jump) - 1)
    ) as detail,
    'bar' as leaves_out
from unexplained leap
join moves back on back.ticker = leap.ticker and back.position = leap.position + 1
-- Where there is no volume, as in a currency or a fund, a smaller leap counts if it is far out of line.
-- So it does on a day when the market was shut.
where if(
        leap.is_open,
        leap.surprising and (back.ticker, back.date) in (select ticker, date from unexplained)
            and abs(leap.jump) > case
                when leap.close_is_open then 0.06
                when leap.volume > 0 then 0.22
                else least(0.22, greatest(0.06, 15 * leap.usual_move))
            end,
        abs(leap.jump) > greatest(0.03, least(0.22, 5 * leap.usual_move))
    )
    and abs(leap.jump + back.jump) < least(
        abs(leap.jump) / 3, if(abs(leap.jump) > 1, 0.2, 0.1) * abs(leap.jump) + 2 * leap.usual_move
    )
    and (leap.traded is not true or abs(leap.jump) > 1)
