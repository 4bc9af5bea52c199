-- One row per `incoming` bar, less the whole months that internal.bars holds just so.
-- A nightly file repeats its history, and checksums show that far sooner than a join of the bars.
-- The caller says which stored bars must be looked at even if they are the same.
with given as (
    select ticker, (date - date '1970-01-01') // 30 as month, bit_xor(hash(date, {fields})) as checksum
    from incoming
    group by all
),

stored as (
    select ticker, (date - date '1970-01-01') // 30 as month, bit_xor(hash(date, {fields})) as checksum
    from internal.bars
    where date >= {first} and not ({needs_a_look})
    group by all
)

from incoming
semi join (from given anti join stored using (ticker, month, checksum)) other
    on other.ticker = incoming.ticker and month = (date - date '1970-01-01') // 30
