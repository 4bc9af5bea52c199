-- Adds the rows of ledger/named_rows to internal.fits. A fit that was made stays, and one that was not
-- gives way to a different attempt. $since is the first new origin, which spares reading the rest.
create temp table new_fits as
select $run_id as run_id, * exclude (number) from ({rows});

delete from internal.fits old using new_fits new
where (old.model, old.spec, old.ticker, old.origin) = (new.model, new.spec, new.ticker, new.origin)
    and old.origin >= $since and old.status <> 'ok' and old.reason is distinct from new.reason::varchar;

insert into internal.fits by name
from new_fits anti join (from internal.fits where origin >= $since) using (model, spec, ticker, origin);

drop table new_fits
