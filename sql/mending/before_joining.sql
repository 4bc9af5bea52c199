-- Sets the new name's internal.bars aside as `bars_of_new_name`, and pools what is known of both.
create or replace temp table bars_of_new_name as from internal.bars where ticker = $new;

-- A twin gave way when the old name's bar was stored. So it corrects no forecast made from that bar.
insert into internal.superseded by name
select twin.* exclude (price_link, adj_link, volume_link, file), old.stored_at as replaced_at
from bars_of_new_name twin
join internal.bars old on old.ticker = $old and old.date = twin.date;

delete from internal.bars where ticker = $new;

-- A name whose history was removed whole is free again.
delete from internal.removed_bars where ticker = $new and not exists (from bars_of_new_name);
delete from internal.removed_history where ticker = $new and not exists (from bars_of_new_name);

update internal.tickers old set
    source_calendar = coalesce(new.source_calendar, old.source_calendar),
    chosen_calendar = coalesce(new.chosen_calendar, old.chosen_calendar),
    currency = coalesce(new.currency, old.currency)
from internal.tickers new
where old.ticker = $old and new.ticker = $new
