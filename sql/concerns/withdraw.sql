-- Deletes a step's rows of internal.concerns: all, or those about the tickers in $only and those about
-- no ticker whose code is among the $renewed.
delete from internal.concerns
where step = $step and (
    $only::varchar[] is null
    or ticker in (select unnest($only))
    or (ticker is null and list_contains($renewed::varchar[], code))
)
