-- Empties the tables that a scoring writes whole, and records in internal.scored_specs what it covers.
delete from internal.unscored;
delete from internal.ticker_sums;
delete from internal.scoreboard;
delete from internal.calibration;
delete from internal.breaches;
delete from internal.scored_specs;

insert into internal.scored_specs
select model, spec, yardstick, $horizons::integer[], $settled from internal.specs_to_score;

delete from internal.day_sums where (model, spec) not in (select (model, spec) from internal.scored_specs)
