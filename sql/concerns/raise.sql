-- Adds a step's rows to internal.concerns, from a list for each column.
insert into internal.concerns (step, code, detail, remedy, ticker, model, severity)
select ?, unnest(?), unnest(?), unnest(?), unnest(?::varchar[]), unnest(?::varchar[]), unnest(?)
