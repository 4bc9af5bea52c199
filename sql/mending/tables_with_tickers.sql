-- One row per internal table that has a ticker, with its columns. Reads DuckDB's catalogue.
select table_name, list(column_name)
from duckdb_columns()
semi join duckdb_tables() using (database_name, schema_name, table_name)
where database_name = current_database() and schema_name = 'internal'
group by table_name
having list_contains(list(column_name), 'ticker')
order by table_name
