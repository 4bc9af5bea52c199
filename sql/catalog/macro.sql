-- One row per overload of a table macro, as it stands after its name. Reads DuckDB's catalog.
select '(' || array_to_string(parameters, ', ') || ') as table ' || macro_definition
from duckdb_functions()
where database_name = $database and schema_name = $schema and function_name = $name
