-- One row per ticker, model and term. Of a model with more than 12 terms, the first and the four
-- largest others are its chief ones: they have a history, and stand alone in a very large workspace.
-- Reads coefficients, coefficient_history, fits and scoreboard.
with ranked as (
    select
        *,
        count(*) over (partition by ticker, model) as terms,
        terms <= 12 or 5 >= row_number() over (
            partition by ticker, model
            order by position > 0, coalesce(abs(t), abs(estimate)) desc, position
        ) as is_chief,
        count(*) over () > $most_rows as is_cut
    from coefficients
    where ticker not in $others
),

monthly as (
    select ticker, model, term, arg_min(past.estimate, past.origin) as estimate, min(past.origin) as origin
    from coefficient_history past
    join (from ranked where is_chief) newest using (ticker, model, spec, term)
    where past.origin >= $day - 366 and day(past.origin) <= 10 and past.origin < newest.origin
    group by ticker, model, term, date_trunc('month', past.origin)
),

histories as (
    select ticker, model, term, list(coalesce(estimate, 'nan') order by origin) as earlier
    from monthly
    group by ticker, model, term
)

select
    ticker, model, term, estimate, std_error, t, p, ci_low, ci_high,
    case when earlier is not null then list_append(earlier, coalesce(estimate, 'nan')) end as history,
    r2,
    oos_r2,
    concat_ws(
        '; ',
        case when not identified then 'not identified' end,
        case when ranked.explanatory then 'explanatory' end,
        case when is_cut and terms > 12 and position = 0 then '5 of ' || terms || ' terms' end
    ) as remark
from ranked
join fits using (ticker, model)
left join histories using (ticker, model, term)
left join (
    select ticker, model, oos_r2
    from scoreboard
    where horizon = $near and mode = $mode and model <> 'naive'
) using (ticker, model)
where is_chief or not is_cut
order by ticker, terms > 12, model, position
