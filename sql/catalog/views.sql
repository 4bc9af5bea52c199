-- One row per view of $database, with the statement that makes it. Reads DuckDB's catalog.
select schema_name, view_name, sql, comment
from duckdb_views()
where database_name = $database and not internal
order by view_oid
