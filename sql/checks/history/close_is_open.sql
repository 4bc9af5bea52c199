-- One row per ticker whose closes are its days' opening prices. Reads `scope`.
select
    ticker,
    first_date as date,
    last_date,
    'repaired' as action,
    'the source gives each day''s open as its close, so the next day''s open is used; '
        || 'a bar has no close until that is known' as detail
from scope
where close_is_open
