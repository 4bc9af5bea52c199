-- No rows yet: each rule adds its own. The columns are those of internal.findings, and one for what
-- the features leave out: the whole 'bar', its 'range' or its 'return'.
select *, null::varchar as leaves_out from internal.findings limit 0
