-- One row per day on which a variable has a value other than its commonest, the days with most such
-- rows first. Having no value counts as the commonest if the variable has only one. Reads `_whole`.
with numbers as (select date, {variable}::double as number from _whole where {among}),

usual as (
    select number from numbers
    where (select min(number) < max(number) from numbers)
    group by number order by count(*) desc, number limit 1
)

select date from numbers anti join usual using (number)
where number is not null
group by date order by count(*) desc, date desc
