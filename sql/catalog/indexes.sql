-- One row per index of $database, with the statement that makes it. Reads DuckDB's catalog.
select schema_name, table_name, index_name, sql from duckdb_indexes() where database_name = $database
