-- One row per listed dividend that the adjusted close lacks, or has in another size. The fall of the
-- close says which to believe. Reads `unexplained`, `scope` and internal.bars.
with listed as materialized (
    select
        *,
        -ln(1 - dividend_yield) as due,
        -close_jump as fall,
        greatest(usual_move, 0.005) as noise,
        (1 - exp(-adjustment)) / dividend_yield as times_applied
    from unexplained
    where dividend_yield > 0 and dividend_yield < 0.99 and split is null
),

-- Where the two closes have never differed, the close is adjusted already and shows no fall.
unadjusted_closes as (
    select ticker
    from internal.bars
    join (from scope semi join listed using (ticker)) using (ticker)
    where date = first_date and abs(adj_close * adj_link / (close * price_link) - 1) > 1e-3
),

-- A slipped decimal point makes a dividend 10 or 100 times the one before, and the close does not fall by it.
slipped as (
    select listed.ticker, listed.date, 10 ^ round(log10(listed.dividend / earlier.dividend)) as too_large_by
    from (from listed where dividend_yield > 0.015 and fall < due / 2) listed
    asof join (from internal.bars semi join listed using (ticker) where dividend > 0) earlier
        on earlier.ticker = listed.ticker and earlier.date < listed.date
    where too_large_by in (10, 100)
        and listed.dividend / earlier.dividend / too_large_by between 0.9 and 1.15
        and listed.dividend_yield > earlier.dividend / earlier.close * too_large_by / 2
),

judged as (
    select
        *,
        fall > due / 4 or due - fall < greatest(0.05, 4 * noise, least(0.1, 10 * noise)) as credible,
        abs(fall - adjustment) > 3 * noise and abs(fall - due) < abs(fall - adjustment) / 2 as fall_is_as_listed,
        case
            when too_large_by is not null then if(times_applied > 0.5, 'too large', null)
            when dividend_yield < 0.003 and abs(adjustment) < 0.004 then
                if(fall > 4 * noise and abs(fall + ln(1 - least(100 * dividend_yield, 0.3))) < fall / 5, 'too small', null)
            when abs(adjustment - due) <= 0.004 or not credible then null
            when abs(times_applied - 0.01) < 0.003 then 'wrong'
            when abs(times_applied) < 0.1 then if(
                abs(adj_close / close - 1) > 1e-3
                    or ticker in (from unadjusted_closes)
                    or (fall_is_as_listed and fall > 5 * noise),
                'wrong',
                null
            )
            when fall_is_as_listed then 'wrong'
            -- A fund's capital gain may be counted twice, or be left out of the listed dividend.
            when times_applied between 1 and 2.02 then 'in doubt'
        end as verdict
    from listed
    left join slipped using (ticker, date)
)

select
    ticker,
    date,
    date as last_date,
    if(verdict = 'wrong', 'repaired', 'excluded') as action,
    case verdict
        when 'too small' then format('the close falls by 100 times the listed dividend of {:g}', dividend)
        when 'too large' then format(
            'the listed dividend of {:g} is {:.0f} times the one before, and the close does not fall by it', dividend, too_large_by
        )
        else format('the adjusted close has {:.0f}% of the listed dividend of {:g}', 100 * greatest(times_applied, 0), dividend)
    end || if(verdict = 'wrong', '; earlier adjusted closes are rescaled', '; the return is left out') as detail,
    if(verdict = 'wrong', null, 'return') as leaves_out,
    verdict <> 'wrong' as doubts_move,
    case verdict
        when 'wrong' then adjustment - due
        when 'too large' then adjustment + ln(1 - dividend_yield / too_large_by)
    end as adj_shift
from judged
where verdict is not null
