-- Moves the bars in `gone` to internal.superseded. Each unbroken run of them is one restatement.
insert into internal.restatements by name
with numbered as (
    select
        ticker, date, close,
        gone.date is not null as goes,
        count(*) filter (gone.date is null) over (partition by ticker order by date) as kept_before
    from (from internal.bars semi join gone using (ticker)) bars
    left join gone using (ticker, date)
)
select
    ticker, min(date) as first_date, max(date) as date, 'removal' as kind, 'close' as field,
    arg_max(close, date) as old_value, $run as run_id, $now as seen_at
from numbered
where goes
group by ticker, kept_before;

insert into internal.superseded by name
select * exclude (price_link, adj_link, volume_link, file), $now as replaced_at
from internal.bars semi join gone using (ticker, date);

delete from internal.bars using gone where (bars.ticker, bars.date) = (gone.ticker, gone.date);
delete from internal.seams using gone where (seams.ticker, seams.date) = (gone.ticker, gone.date);

-- A bar may have decided the calendar or a repair, so the whole history is checked again.
update internal.tickers set
    dirty_from = least(dirty_from, first_date), first_date = first, last_date = last,
    calendar = if(first is null, calendar, null)
from (
    select ticker, min(date) as first, max(date) as last
    from (select distinct ticker from gone) left join internal.bars using (ticker)
    group by all
) remaining
where tickers.ticker = remaining.ticker
