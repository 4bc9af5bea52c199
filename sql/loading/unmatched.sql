-- Makes `unmatched`: one row per `incoming` bar, less the whole months that internal.bars holds just so.
-- A nightly file repeats its history, and checksums show that far sooner than a join of the bars.
-- A month is 30 days here, and one begins on the day that most tickers will be given next. So on a
-- usual night only that day is left, and the queries that follow skip nearly all the stored bars.
-- The caller says which stored bars must be looked at even if they are the same.
create or replace temp table other_months as
with given as (
    select ticker, (date - {epoch}) // 30 as month, bit_xor(hash(date, {fields})) as checksum
    from incoming
    group by all
),

stored as (
    select ticker, (date - {epoch}) // 30 as month, bit_xor(hash(date, {fields})) as checksum
    from internal.bars
    where date >= {first} and not ({needs_a_look})
    group by all
)

select ticker, month from given anti join stored using (ticker, month, checksum);

create or replace temp table unmatched as
from (from incoming where date >= (select {epoch} + 30 * min(month)::integer from other_months)) incoming
semi join other_months on other_months.ticker = incoming.ticker and month = (date - {epoch}) // 30;

drop table other_months
