-- One row per bar that leaps, untraded, and is undone by the next. Reads `unexplained`.
select
    leap.ticker,
    leap.date,
    leap.date as last_date,
    'excluded' as action,
    format(
        'the price moves {:+.0f}% and is back the next day; the bar is left out',
        100 * (exp(leap.jump) - 1)
    ) as detail,
    'bar' as leaves_out
from unexplained leap
join unexplained back on back.ticker = leap.ticker and back.position = leap.position + 1
where abs(leap.jump) > 0.22
    and abs(back.jump) > 0.15
    and leap.surprising
    and abs(leap.jump + back.jump) < least(
        abs(leap.jump) / 3, if(abs(leap.jump) > 1, 0.2, 0.1) * abs(leap.jump) + 2 * leap.usual_move
    )
    and (leap.traded is not true or abs(leap.jump) > 1)
