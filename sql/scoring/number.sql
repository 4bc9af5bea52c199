-- Makes the temporary `numbered_specs` and `numbered_tickers`, which give the numbers that arrays use.
-- Gives each current spec in that order, with the last target that its stored sums hold.
create or replace temp table numbered_specs as
select (row_number() over (order by quantity <> 'ret', quantity, model, spec) - 1)::smallint as number, *
from internal.specs_to_score;

create or replace temp table numbered_tickers as
select (row_number() over (order by ticker) - 1)::integer as series, ticker
from (select ticker from internal.tickers union select ticker from internal.unscored);

select model, spec, quantity, settled - date '1970-01-01'
from numbered_specs
left join internal.scored_specs using (model, spec, yardstick)
order by number
