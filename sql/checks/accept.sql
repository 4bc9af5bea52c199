-- Turns the `new_findings` that the user has overruled into notes. Reads internal.accepted.
-- Accepting cannot give a return to a price that is not positive.
update new_findings set
    action = if(rule = 'bad_price', 'excluded', 'noted'),
    detail = 'accepted: ' || detail,
    leaves_out = null,
    doubts_move = false,
    adj_shift = null,
    price_shift = null
where (ticker, date) in (select ticker, date from internal.accepted where not coalesce(confirms_unit, false))
