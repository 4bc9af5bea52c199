-- One row per table of $database. Deleted rows count until they are cleared. Reads DuckDB's catalog.
select schema_name, table_name, estimated_size as row_count, column_count
from duckdb_tables()
where database_name = $database
