-- One row per large, surprising move that no other check explains. Reads `unexplained`.
with judged as (
    select
        *,
        exp(abs(jump)) as ratio,
        least(abs(ln(ratio / round(ratio))), abs(ln(ratio / 1.5))) as from_split_ratio,
        case
            when traded then 'noted'
            -- Until the next bar comes, a bad tick and a real move look the same.
            when is_last then 'held'
            when ratio > 9 then 'excluded'
            -- What trades on every day of the week is no share, and is never split.
            when calendar like 'daily %' then 'noted'
            when ratio > 3.8 then 'excluded'
            when without_news and abs(jump) > 0.2 then 'excluded'
            when abs(jump) <= 0.35 then 'noted'
            when traded is null and ratio < 1.75 then 'noted'
            -- No price doubles or halves in quiet trading: these may be another company's bars.
            when quiet and ratio > 1.75 then 'excluded'
            when from_split_ratio < 0.03 + if(traded is null, 0, usual_move) then 'excluded'
            when from_split_ratio < 0.1 and ratio > 2.7 then 'excluded'
            else 'noted'
        end as action
    from unexplained
    where abs(jump) > if(without_news, 0.15, 0.35) and (surprising or abs(jump) > ln(3.8))
)

select
    ticker,
    date,
    date as last_date,
    action,
    format('the price moves {:+.0f}%', 100 * (exp(jump) - 1)) || case
        when action = 'held' then ' on the newest bar, and range and volume do not confirm it'
            || if(from_split_ratio < 0.1, '; if that is a split, do not accept it: list it, or wait for the next bar', '')
        when action = 'excluded' then ', like a split that is not listed; the return is left out'
        when traded then ' in heavy trading; kept'
        else '; kept'
    end as detail,
    if(action = 'noted', null, 'return') as leaves_out,
    action <> 'noted' as doubts_move,
    if(action = 'excluded', jump, null) as adj_shift
from judged
