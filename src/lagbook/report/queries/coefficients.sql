-- Of a model with more than 12 terms, the first and the four largest others.
with shown as (
    select *, count(*) over (partition by ticker, model) as terms
    from coefficients
    semi join (from tickers where state <> 'unused') using (ticker)
    qualify terms <= 12 or 5 >= row_number() over (
        partition by ticker, model order by position > 0, coalesce(abs(t), abs(estimate)) desc, position
    )
),

monthly as (
    select ticker, model, term, arg_min(past.estimate, past.origin) as estimate, min(past.origin) as origin
    from coefficient_history past
    join shown using (ticker, model, spec, term)
    where day(past.origin) <= 10 and past.origin between shown.origin - 366 and shown.origin - 1
    group by ticker, model, term, date_trunc('month', past.origin)
),

histories as (
    select ticker, model, term, list(estimate order by origin) as earlier
    from monthly
    group by ticker, model, term
)

select
    ticker, model, term, estimate, std_error, t, shown.p, ci_low, ci_high,
    list_append(earlier, estimate) as history,
    r2,
    oos_r2,
    concat_ws(
        '; ',
        if(identified, null, 'not identified'),
        if(shown.explanatory, 'explanatory', null),
        if(terms > 12 and position = 0, '5 of ' || terms || ' terms', null)
    ) as remark
from shown
join fits using (ticker, model)
left join histories using (ticker, model, term)
left join (from scoreboard where horizon = $near and mode = $mode) using (ticker, model)
order by ticker, model, position
