-- Applies internal.renames to `incoming`. On a day that a file has under both names, the new wins.
create or replace temp table incoming as
select incoming.* replace (coalesce(new_name, ticker) as ticker)
from incoming
left join internal.renames on old_name = ticker
qualify row_number() over (
    partition by coalesce(new_name, incoming.ticker), date, file order by old_name nulls first
) = 1
