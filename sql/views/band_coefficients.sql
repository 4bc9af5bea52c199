-- One row per term of each monthly fit of the bands' model.
select
    spec,
    date '1970-01-01' + (cutoff // 86400)::integer as cutoff,
    kind & 1 > 0 as has_range,
    kind & 2 > 0 as has_volume,
    kind & 4 > 0 as trades_weekends,
    horizon, term, estimate
from internal.band_coefficients
