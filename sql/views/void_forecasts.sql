-- One row per live forecast that counts for nothing, because its origin bar was wrong or is gone.
select
    ticker, model, spec, origin, horizon, target, mode, run_id, origin_close, ret, price,
    lo80, hi80, lo95, hi95, stress, quantity, value, bands_spec, reason
from internal.ledger_rows
where reason is not null
