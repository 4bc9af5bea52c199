-- One row per ticker, model, spec, origin and horizon: the ledger. Its live rows are never rewritten.
select
    ticker, model, spec, origin, horizon, target, mode, run_id, origin_close, ret, price,
    lo80, hi80, lo95, hi95, stress, quantity, value, bands_spec
from internal.ledger_rows
where reason is null
