-- Notes in internal.unscored each ticker's first day that has gained or lost a bounce or a doubted
-- move since the last scoring. Reads internal.findings, and brings scored_findings up to date.
create or replace temp table standing as
select distinct ticker, date, if(doubts_move, date, last_date) as last_date, not doubts_move as bounces
from internal.findings
where doubts_move or rule = 'tick_bounce';

create or replace temp table differing as
select ticker, date, last_date, bounces, sum(side) as side
from (select *, 1 as side from standing union all select *, -1 from internal.scored_findings)
group by all
having sum(side) <> 0;

insert into internal.unscored
select ticker, null, min(day)
from (
    select ticker, day
    from (
        select ticker, bounces, side, unnest(generate_series(date, last_date, interval 1 day))::date as day
        from differing
    )
    group by ticker, bounces, day
    having sum(side) <> 0
)
group by ticker;

delete from internal.scored_findings where ticker in (select ticker from differing);
insert into internal.scored_findings from standing where ticker in (select ticker from differing);
drop table standing;
drop table differing
