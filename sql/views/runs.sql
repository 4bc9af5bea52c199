-- One row per command that wrote to the database.
select
    run_id, command, started_at, finished_at, status, message, as_of, version, settings,
    fetch_seconds, check_seconds, fit_seconds, score_seconds, publish_seconds, report_seconds,
    forecasts_voided, forecasts_replaced
from internal.runs
