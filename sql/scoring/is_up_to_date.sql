-- One row: whether internal.unscored is empty, and internal.scored_specs has today's specs and horizons.
with wanted as (select model, spec, yardstick, $horizons::integer[] from internal.specs_to_score),

scored as (select model, spec, yardstick, horizons from internal.scored_specs)

select
    not exists (from internal.unscored)
    and not exists ((from wanted except from scored) union all (from scored except from wanted))
