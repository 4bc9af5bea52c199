-- Marks each new row of internal.accepted that lifts the hold on a change of unit. It says that the
-- new unit is right, not that the price really moved 100 times. Reads internal.findings.
update internal.accepted
set confirms_unit = (ticker, date) in (
    select ticker, date from internal.findings where rule = 'unit_flip' and action = 'held'
)
where confirms_unit is null
