-- One row per column of a table in a database's main schema, in order. Reads DuckDB's catalogue.
select column_name, data_type
from duckdb_columns()
where database_name = ? and schema_name = 'main' and table_name = ?
order by column_index
