-- One row per suspect move that no finding so far accounts for. Reads `suspects` and `new_findings`.
select suspects.* from suspects
anti join (from new_findings where rule not in ('gap', 'stale_feed')) cause
    on cause.ticker = suspects.ticker and case
        -- A bar that is left out takes the move out of it along.
        when leaves_out = 'bar' then cause.date <= suspects.date and suspects.date_before <= cause.last_date
        when leaves_out = 'return' then cause.date = suspects.date
        else cause.date = suspects.date and abs(jump - adj_shift) < greatest(0.35, abs(jump) / 3)
    end
