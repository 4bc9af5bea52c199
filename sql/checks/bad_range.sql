-- One row per bar whose open, high or low cannot be right. Its close still counts.
select
    ticker,
    date,
    date as last_date,
    'excluded' as action,
    case
        when high < low then 'the high is below the low'
        else 'the open, high or low is not positive, or is 20 times away from the close'
    end || ', so those three are left out' as detail
from moves
where adj_close is not null
    and (high < low or least(open, high, low) < close / 20 or greatest(open, high, low) > close * 20)
