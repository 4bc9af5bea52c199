-- One row per unchanged nightly file that may hold one of the `dropped` bars, by internal.file_spans.
delete from dropped where list_contains($refused::varchar[], ticker);

select name
from (select unnest($files::varchar[]) as name)
where exists (from dropped) and (
    name not in (select file from internal.file_spans)
    or name in (
        select spans.file from internal.file_spans spans
        join dropped on dropped.ticker = spans.ticker and date between first_date and last_date
    )
)
order by name
