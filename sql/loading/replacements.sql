-- Deletes from `incoming` all but the `dropped` days and the stored ones.
delete from incoming
where (ticker, date) not in (
    select ticker, date from dropped
    union all
    select ticker, date from internal.bars semi join dropped using (ticker)
)
