-- One row per concern about no ticker, or about one in $only if that has any. Reads concerns.
select code, detail, remedy, ticker, model, severity
from main.concerns
where len($only::varchar[]) = 0 or ticker is null or ticker in (select unnest($only))
