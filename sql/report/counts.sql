-- One row per state of the modelled tickers, and one for their failed fits. Reads tickers and fits.
with in_use as (from tickers where ticker not in $others and state <> 'retired')

select state as what, count(*) as count from in_use group by state
union all
select 'failed fits', count(*) from fits semi join in_use using (ticker) where status = 'failed'
