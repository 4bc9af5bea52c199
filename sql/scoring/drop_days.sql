-- Deletes some numbered specs' rows of internal.day_sums, from a target on.
delete from internal.day_sums old using numbered_specs own
where (old.model, old.spec) = (own.model, own.spec)
    and list_contains($models::smallint[], number) and target >= $first
