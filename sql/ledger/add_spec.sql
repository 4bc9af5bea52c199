-- Adds a current spec to internal.specs.
insert into internal.specs by name
select
    $model as model, $spec as spec, $kind as kind, $settings as settings,
    $quantity::varchar as quantity, $quantity::varchar is null as explanatory, true as is_current,
    $identity as identity, $presentation as presentation,
    $variables::varchar[] as variables, $peers::varchar[] as peers, $pool::varchar as pool
