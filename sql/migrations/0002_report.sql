-- Format 2: what each run undid because its inputs had changed, which the report tells later.
alter table internal.runs add column forecasts_voided bigint;
alter table internal.runs add column forecasts_replaced bigint;
