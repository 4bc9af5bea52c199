-- Makes `unmatched`: one row per `incoming` bar, less the whole periods that internal.bars holds just so.
-- A nightly file repeats its history, and checksums show that far sooner than a join of the bars.
-- A period is 360 days, and one begins on the day that most tickers will be given next. So on a
-- usual night only that day is left, and the queries that follow skip nearly all the stored bars.
-- The caller says which stored bars must be looked at even if they are the same.
-- DuckDB adds the last field to a hash by XOR, so without a second hash it could move between days unseen.
create or replace temp table other_periods as
with given as (
    select ticker, (date - {epoch}) // 360 as period, bit_xor(hash(hash(date, {fields}))) as checksum
    from incoming
    group by all
),

stored as (
    select ticker, (date - {epoch}) // 360 as period, bit_xor(hash(hash(date, {fields}))) as checksum
    from internal.bars
    where date >= {first} and not ({needs_a_look})
    group by all
)

select ticker, period from given anti join stored using (ticker, period, checksum);

create or replace temp table unmatched as
from (from incoming where date >= (select {epoch} + 360 * min(period)::integer from other_periods)) incoming
semi join other_periods on other_periods.ticker = incoming.ticker and period = (date - {epoch}) // 360;

drop table other_periods
