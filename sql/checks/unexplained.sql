-- One row per jump that no finding so far accounts for.
select * from jumps
where not exists (
    from found
    join moves cause using (ticker, date)
    where found.ticker = jumps.ticker
        and rule in ('unapplied_split', 'unit_flip', 'spike')
        and jumps.position - cause.position in (0, (rule = 'spike')::integer)
)
