-- One row per bar whose open, high or low cannot be right. Its close still counts.
-- Reads `moves` and `new_findings`.
select
    ticker,
    date,
    date as last_date,
    'excluded' as action,
    case
        when high < low then 'the high is below the low'
        when least(open, high, low) < close / 20 or greatest(open, high, low) > close * 20
            then 'the open, high or low is not positive, or is 20 times away from the close'
        else 'the open, high and low do not fit the close'
    end || ', so those three are left out' as detail,
    'range' as leaves_out
from moves
anti join (from new_findings where rule = 'bad_close') using (ticker, date)
where adj_close is not null and (
    high < low
    or least(open, high, low) < close / 20
    or greatest(open, high, low) > close * 20
    or greatest(low / close, close / high) >= 1.03
)
