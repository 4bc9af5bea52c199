-- Widens `scope` to the whole history where the new bars bear on earlier ones.
-- Reads `new_findings` and internal.findings.
with both_sides as (
    select ticker, date, last_date, rule, action, adj_shift, 1 as side from new_findings
    union all
    select ticker, date, last_date, rule, action, adj_shift, -1 from internal.findings
    where rule not in ('tick_bounce', 'close_is_open')
),

reaching_back as (
    select ticker
    from both_sides finding
    join scope using (ticker)
    where finding.last_date >= trusted_from
    group by ticker, date, finding.last_date, rule, action, dirty_from
    having if(date < dirty_from, sum(side) <> 0, count(adj_shift) > 0 or rule = 'unit_flip')
)

update scope set since = first_date, trusted_from = first_date, dirty_from = least(first_date, dirty_from)
where ticker in (from reaching_back)
