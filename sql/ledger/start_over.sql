-- Marks all of a spec's rows in internal.progress as stale.
update internal.progress set stale_from = date '0001-01-01' where model = ? and spec = ?
