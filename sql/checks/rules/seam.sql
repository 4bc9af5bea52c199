-- One row per meeting of two adjusted files that share no day, and so may be on different bases.
-- Reads `unexplained` and internal.seams.
select
    ticker,
    date,
    date as last_date,
    'excluded' as action,
    'two adjusted files meet here without sharing a day, so the return is left out; '
        || 'import a file that has both this day and the one before' as detail,
    'return' as leaves_out,
    true as doubts_move,
    case when abs(jump) > 0.15 then jump when abs(adjustment) > 1e-3 then adjustment end as adj_shift
from unexplained
semi join internal.seams using (ticker, date)
-- Closes and adjusted closes in the same ratio on both sides show one basis. A ratio of 1 shows less,
-- since both columns may be adjusted, so then the move must also be a small one.
where jump is not null and adj_close_before is not null and not (
    abs(adjustment) < 1e-3
    and (ticker, date) in (select ticker, date from internal.seams where has_both_closes)
    and abs(jump) < if(abs(ln(adj_close / close)) > 1e-3, 0.15, 2.5 * usual_move)
)
