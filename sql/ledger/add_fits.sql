-- Adds the temporary `new_fits` to internal.fits. A fit that was made stays, and one that was not
-- gives way to a different attempt.
delete from internal.fits old using new_fits new
where (old.model, old.spec, old.ticker, old.origin) = (new.model, new.spec, new.ticker, new.origin)
    and old.status <> 'ok' and old.reason is distinct from new.reason::varchar;

insert into internal.fits by name
from new_fits anti join internal.fits using (model, spec, ticker, origin);

drop table new_fits
