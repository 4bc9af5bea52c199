-- Deletes a step's rows of internal.concerns: all, or those about the tickers in $only.
delete from internal.concerns
where step = $step and ($only::varchar[] is null or ticker in (select unnest($only)))
