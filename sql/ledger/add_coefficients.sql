-- Adds the rows of ledger/named_rows to internal.coefficients.
insert into internal.coefficients by name
select * exclude (number) from ({rows})
