-- One row per version of the return's bands. Reads internal.bands and ticker_sums.
select spec from internal.bands group by spec
union
select bands_spec from internal.ticker_sums where bands_spec is not null
order by 1
