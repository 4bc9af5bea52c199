-- Whether a month's closes lie within eight ticks, each 0.3% of the price or more. `tick` is the
-- smallest move, and NULL if the price stood still.
create or replace temp macro is_coarse(tick, lowest, highest) as
coalesce(tick >= 0.003 and ln(highest / lowest) <= 8 * tick, true)
